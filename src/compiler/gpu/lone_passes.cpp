#include "compiler/gpu/lone_passes.h"

#include "compiler/gpu/check_alignment.h"
#include "compiler/gpu/coherence.h"
#include "compiler/gpu/expand_bulk_copies.h"
#include "compiler/gpu/inline_everything.h"
#include "compiler/gpu/loop_divisions.h"
#include "compiler/gpu/lower_clusters.h"
#include "compiler/gpu/lower_heap.h"
#include "compiler/gpu/lower_services.h"
#include "compiler/gpu/lower_wide_atomics.h"
#include "compiler/gpu/matrix/whole_warps.h"
#include "compiler/gpu/resolve_spaces.h"
#include "compiler/gpu/soft/roll_arithmetic.h"
#include "compiler/gpu/soft/soften_doubles.h"
#include "compiler/gpu/sync/check_convergence.h"
#include "compiler/gpu/sync/count_votes.h"
#include "compiler/gpu/sync/finish_exits_first.h"
#include "compiler/gpu/sync/funnel.h"
#include "compiler/gpu/sync/group_analysis.h"
#include "compiler/gpu/sync/keep_lanes_in_step.h"
#include "compiler/gpu/sync/limit_spinning.h"
#include "compiler/gpu/sync/tickets.h"
#include "compiler/gpu/sync/zip_barriers.h"
#include "compiler/gpu/texture/lower_textures.h"
#include "compiler/passes/print_analyses.h"

namespace anywarp::compiler {
namespace {

/// A pass that runs alone cannot know what flattenPointers() found.
constexpr MemoryUse kAnyUse{.genericShared = true, .genericLocal = true};

void inlineEverythingAlone(const LoneRun& run) { inlineEverything(run.pipeline, run.kernel); }

void flattenPointersAlone(const LoneRun& run) {
  run.pipeline.module().setDataLayout(kGpuDataLayout);
  flattenPointers(run.kernel);
}

void checkWarpOperationsAlone(const LoneRun& run) {
  checkWarpOperations(run.kernel, LaneAnalysis(run.kernel));
}

uint32_t threadsOf(const LoneRun& run) { return run.block[0] * run.block[1] * run.block[2]; }

void zipBarriersAlone(const LoneRun& run) { zipBarriers(run.kernel, threadsOf(run)); }

void funnelIfNeeded(const LoneRun& run) {
  const uint32_t threads = threadsOf(run);
  if (const auto plan =
          planFunnel(run.kernel, LaneAnalysis(run.kernel), threads, WarpScheduling::SideBySide)) {
    funnelSynchronizations(run.kernel, *plan, threads, kFirstFreeWord);
  }
}

void limitSpinningAlone(const LoneRun& run) { limitSpinning(run.kernel, Patience::Short); }

void lowerServicesAlone(const LoneRun& run) {
  lowerServices(run.kernel, kAnyUse, [](llvm::IRBuilderBase& ir) {
    return callTarget(ir, "gpu.clock", ir.getInt64Ty(), {}, TargetEffect::Any);
  });
}

void takeTicketsAlone(const LoneRun& run) {
  numberBlocksByTickets(run.kernel, [](llvm::IRBuilderBase& ir) {
    return emit(ir, Intrinsic::Warp) | emit(ir, Intrinsic::Lane);
  });
}

template <bool kScattered>
void resolveSpacesAlone(const LoneRun& run) {
  resolveSpaces(run.kernel, kAnyUse, kScattered);
}

void printGroupSchedule(const LoneRun& run) {
  const GroupAnalysis analysis(run.kernel);
  printSchedule(run.out, analysis.order(), analysis.schedule());
}

constexpr std::array kLoneGpuPasses = std::to_array<LonePass>({
    {"lower-clusters", onEachFunction<lowerClusters>},
    {"expand-bulk-copies", onEachFunction<expandBulkCopies>},
    {"lower-textures", onEachFunction<lowerTextures>},
    {"separate-read-only-loads", onEachFunction<separateReadOnlyLoads>},
    {"inline-everything", inlineEverythingAlone},
    {"keep-lanes-in-step", onKernel<keepLanesInStep>},
    {"flatten-pointers", flattenPointersAlone},
    {"assume-whole-warps", onKernel<assumeWholeWarps>},
    {"zip-barriers", zipBarriersAlone},
    {"check-lanes", checkWarpOperationsAlone},
    {"limit-spinning", limitSpinningAlone},
    {"check-alignment", onKernel<checkAlignment>},
    {"funnel", funnelIfNeeded},
    {"lower-services", lowerServicesAlone},
    {"lower-wide-atomics", onKernel<lowerWideAtomics>},
    {"check-barriers", onKernel<checkBarriers>},
    {"finish-exits-first", onKernel<finishExitsFirst>},
    {"count-votes", onKernel<countBarrierVotes>},
    {"lower-heap", onKernel<lowerHeap>},
    {"take-tickets", takeTicketsAlone},
    {"resolve-spaces", resolveSpacesAlone<false>},
    {"resolve-scattered-spaces", resolveSpacesAlone<true>},
    {"roll-doubles", onKernel<rollArithmeticOfDoubles>},
    {"soften-doubles", onKernel<softenDoubles>},
    {"loop-divisions", onKernel<loopDivisions>},
    {"print-block-schedule", printGroupSchedule},
});

}  // namespace

std::span<const LonePass> loneGpuPasses() { return kLoneGpuPasses; }

}  // namespace anywarp::compiler
