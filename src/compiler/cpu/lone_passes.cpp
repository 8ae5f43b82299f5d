#include "compiler/cpu/lone_passes.h"

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/draft/outline_vectors.h"
#include "compiler/cpu/emit_object.h"
#include "compiler/cpu/lockstep.h"
#include "compiler/cpu/memory/access_groups.h"
#include "compiler/cpu/memory/flatten_addresses.h"
#include "compiler/cpu/memory/place_locals.h"
#include "compiler/cpu/resume/warp_uniformity.h"
#include "compiler/cpu/thread_form.h"
#include "compiler/cpu/tune/copy_full_loops.h"
#include "compiler/cpu/tune/prefetch.h"
#include "compiler/cpu/tune/readers_first.h"
#include "compiler/cpu/tune/sink_to_rare.h"
#include "compiler/cpu/tune/step_together.h"
#include "compiler/cpu/vectorize/specialize_layout.h"
#include "compiler/cpu/vectorize/speculate_shapes.h"
#include "compiler/cpu/vectorize/vectorize.h"
#include "compiler/cpu/x86/legalize_masks.h"
#include "compiler/cpu/x86/narrow_indices.h"
#include "compiler/cpu/x86/stored_shuffles.h"
#include "compiler/passes/print_analyses.h"

namespace anywarp::compiler {
namespace {

cpu::WarpLayout layoutOf(const LoneRun& run) {
  return cpu::warpLayoutOf(run.block[0], run.block[1], run.block[2], /*smallGrid=*/true);
}

void specializeLayoutAlone(const LoneRun& run) { specializeLayout(run.kernel, layoutOf(run)); }

void placeLocalsAlone(const LoneRun& run) {
  placeLocals(run.kernel, run.pipeline.enabled("interleave-locals"));
}

template <auto kPass>
void withLaneAnalysis(const LoneRun& run) {
  kPass(run.kernel, LaneAnalysis(run.kernel));
}

void vectorizeAlone(const LoneRun& run) {
  const std::unique_ptr<Target> target = makeTarget(settings().cpu);
  llvm::Module& module = run.pipeline.module();
  Analyses analyses;
  for (llvm::Function* function : definedFunctions(module)) {
    analyses[function] = std::make_unique<LaneAnalysis>(*function, run.pipeline.enabled("strides"));
  }
  useTarget(module, *target);
  const BailoutPlan noBailouts(*analyses[&run.kernel], {});
  vectorize(run.pipeline, run.kernel, std::move(analyses), *target,
            {.fullWarps = layoutOf(run).fullWarps, .bailouts = &noBailouts});
}

void printAccessGroups(const LoneRun& run) {
  const LaneAnalysis analysis(run.kernel);
  for (llvm::BasicBlock& block : run.kernel) {
    for (const AccessGroup& group : groupAccesses(block, analysis, /*merge=*/true)) {
      run.out << (group.stores() ? "stores at " : "loads at ") << labelOf(*group.root) << " plus";
      for (const int64_t displacement : group.displacements) {
        run.out << ' ' << displacement;
      }
      run.out << '\n';
    }
  }
}

void printCommonValues(const LoneRun& run) {
  if (run.kernel.arg_size() < kWarpArgumentCount) {
    fail(Status::InvalidValue, "print-common-values needs warp code, which vectorize makes");
  }
  const BlockOrder order(run.kernel);
  const WarpUniformity uniformity(order);
  for (const llvm::Instruction& value : llvm::instructions(run.kernel)) {
    if (!value.getType()->isVoidTy()) {
      run.out << labelOf(value) << (uniformity.isCommon(&value) ? ": common\n" : ": differs\n");
    }
  }
  run.out << "warps suspend " << (uniformity.suspendTogether() ? "together" : "apart")
          << ", and exit " << (uniformity.exitTogether() ? "together\n" : "apart\n");
}

constexpr std::array kLoneCpuPasses = std::to_array<LonePass>({
    {"specialize-layout", specializeLayoutAlone},
    {"place-locals", placeLocalsAlone},
    {"flatten-addresses", onEachFunction<flattenAddresses>},
    {"speculate-shapes", withLaneAnalysis<speculateOnShapes>},
    {"prefetch", withLaneAnalysis<addPrefetches>},
    {"readers-first", withLaneAnalysis<letReadersGoFirst>},
    {"step-together", onKernel<stepThroughGridTogether>},
    {"take-turns", onEachFunction<takeTurnsAtVolatileAccesses>},
    {"lockstep", onEachFunction<accessInLockstep>},
    {"vectorize", vectorizeAlone},
    {"copy-full-loops", onEachFunction<copyFullLoops>},
    {"sink-to-rare", onEachFunction<sinkIntoRareBlocks>},
    {"plain-accesses", onEachFunction<avoidMaskedAccesses>},
    {"mask-words", onEachFunction<carryMasksAsWords>},
    {"narrow-indices", onEachFunction<keepIndicesNarrow>},
    {"outline-vectors", [](const LoneRun& run) { outlineVectors(run.pipeline.module()); }},
    {"fill-stored-shuffles", onEachFunction<fillStoredShuffles>},
    {"print-access-groups", printAccessGroups},
    {"print-common-values", printCommonValues},
});

}  // namespace

std::span<const LonePass> loneCpuPasses() { return kLoneCpuPasses; }

}  // namespace anywarp::compiler
