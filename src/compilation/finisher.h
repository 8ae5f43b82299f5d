// Requests for the final code of drafts wait in the kernel cache. One process for each cache, the
// finisher, compiles them in the machine's idle time. It ends when none is left, which may be after
// the program has: a short program would otherwise never get past its drafts.
#pragma once

#include "compilation/kernel_cache.h"

namespace anywarp {

/// Leaves the encoded request in the user's cache, and starts the compiler as its finisher.
/// If that fails, the next run asks again.
void leaveToFinisher(const std::string& compilerPath, const std::string& compilerBuild,
                     std::string_view request);

/// The finisher's whole work, for `anywarp-compile --finish`.
void finishDrafts(CompileResponse (*compile)(const CompileRequest&));

}  // namespace anywarp
