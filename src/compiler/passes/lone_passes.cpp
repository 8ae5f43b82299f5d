#include "compiler/passes/lone_passes.h"

#include "compiler/passes/drop_flushes.h"
#include "compiler/passes/expand_matrix_products.h"
#include "compiler/passes/flush_mode.h"
#include "compiler/passes/inline_calls.h"
#include "compiler/passes/normalize_control_flow.h"
#include "compiler/passes/polling.h"
#include "compiler/passes/print_analyses.h"
#include "compiler/passes/shorten_roundings.h"
#include "compiler/passes/simplify.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

template <auto kPass>
void onModule(const LoneRun& run) {
  kPass(run.pipeline.module());
}

void promoteAndInlineAlone(const LoneRun& run) { promoteAndInline(run.pipeline, run.kernel); }

void promoteRegistersAlone(const LoneRun& run) { promoteRegisters(run.pipeline); }

constexpr std::array kLoneCommonPasses = std::to_array<LonePass>({
    {"expand-matrix-products", onModule<expandMatrixProducts>},
    {"promote-registers", promoteRegistersAlone},
    {"promote-and-inline", promoteAndInlineAlone},
    {"drop-flushes", onEachFunction<dropFlushes>},
    {"shorten-roundings", onEachFunction<shortenRoundings>},
    {"flush-mode", onModule<assumeFlushingProcessor>},
    {"settle-flushes", onEachFunction<settleFlushes>},
    {"inline", onKernel<inlineCalls>},
    {"promote-locals", onEachFunction<recoverLocalPointers>},
    {"simplify", onModule<simplify>},
    {"normalize-control-flow", onKernel<normalizeControlFlow>},
    {"mark-polled-loads", onEachFunction<markPolledLoads>},
    {"insert-yields", onEachFunction<insertYields>},
    {"print-shapes", printShapes},
    {"print-guesses", printGuesses},
    {"print-schedule", printLaneSchedule},
    {"print-loops", printLoops},
    {"print-waits", printWaits},
    {"print-interaction", printInteraction},
    {"print-fragments", printFragments},
});

}  // namespace

std::span<const LonePass> loneCommonPasses() { return kLoneCommonPasses; }

}  // namespace anywarp::compiler
