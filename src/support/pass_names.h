// The names that ANYWARP_DISABLE and ANYWARP_DUMP take. They are here so that a misspelt one is an
// error before any kernel is compiled. The compiler does not build with a name that is missing.
#pragma once

#include <array>
#include <string_view>

namespace anywarp {

/// What can be switched off. docs/cpu.md describes each.
inline constexpr auto kOptimizations = std::to_array<std::string_view>({
    "assume-usual-warps", "block-loops",      "chunks",
    "clean-up",           "combine-atomics",  "common-values",
    "copy-full-loops",    "drop-flushes",     "flush-mode",
    "interleave-locals",  "interleave-warps", "keep-order",
    "mask-words",         "merge-accesses",   "narrow-indices",
    "native-operations",  "optimize",         "plain-accesses",
    "prefetch",           "promote-locals",   "readers-first",
    "recompute",          "share-slots",      "shorten-roundings",
    "simplify",           "sink-to-rare",     "speculate-shapes",
    "step-together",      "strides",          "windows",
});

/// What the IR can be printed after. Some optimizations are passes, and others are part of one.
inline constexpr auto kPasses = std::to_array<std::string_view>({
    "analyze-lanes",
    "check-alignment",
    "check-barriers",
    "check-lanes",
    "choose-matrix-products",
    "clean-up",
    "copy-full-loops",
    "drop-flushes",
    "expand-bulk-copies",
    "expand-matrix-products",
    "flatten-addresses",
    "flatten-pointers",
    "funnel",
    "generate",
    "hide-joined-halves",
    "hide-uniform-addresses",
    "index-shared-memory",
    "inline",
    "inline-everything",
    "insert-checks",
    "insert-yields",
    "keep-lanes-in-step",
    "lay-out-block",
    "limit-spinning",
    "link",
    "link-lanes",
    "lockstep",
    "loop-divisions",
    "loosen-fma",
    "lower",
    "lower-arithmetic",
    "lower-atomics",
    "lower-block-intrinsics",
    "lower-clusters",
    "lower-indices",
    "lower-services",
    "lower-synchronizations",
    "lower-textures",
    "lower-wide-atomics",
    "make-entry",
    "make-resumable",
    "mark-polled-loads",
    "mask-words",
    "narrow-barriers",
    "narrow-indices",
    "native-operations",
    "normalize-control-flow",
    "optimize",
    "pack-halves",
    "pair-matrix-products",
    "place-launch-words",
    "place-locals",
    "plain-accesses",
    "prefetch",
    "promote-locals",
    "promote-registers",
    "readers-first",
    "resolve-spaces",
    "resume-lanes",
    "separate-read-only-loads",
    "settle-flushes",
    "shorten-roundings",
    "simplify",
    "sink-to-rare",
    "soften-doubles",
    "specialize-layout",
    "speculate-shapes",
    "step-together",
    "structurize",
    "take-turns",
    "thread-form",
    "tile-matrix-products",
    "vectorize",
    "watch-locals",
    "zip-barriers",
});

inline constexpr auto kDisableKeywords = std::to_array<std::string_view>({"all"});
inline constexpr auto kDumpKeywords = std::to_array<std::string_view>({"all", "assembly", "times"});

}  // namespace anywarp
