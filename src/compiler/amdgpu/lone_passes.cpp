#include "compiler/amdgpu/lone_passes.h"

#include "compiler/amdgpu/accesses.h"
#include "compiler/amdgpu/calls.h"
#include "compiler/amdgpu/hoist_bases.h"
#include "compiler/amdgpu/index_frames.h"
#include "compiler/amdgpu/machine.h"
#include "compiler/amdgpu/pair_halves.h"
#include "compiler/amdgpu/selection_hints.h"
#include "compiler/amdgpu/shuffles.h"
#include "compiler/amdgpu/synchronizations.h"
#include "compiler/amdgpu/unroll_loops.h"

namespace anywarp::compiler::amdgpu {
namespace {

constexpr const Target* kGfx90a = amd::findTarget("gfx90a");
constexpr const Target* kGfx1100 = amd::findTarget("gfx1100");

template <auto kPass, const Target* const& kTarget>
void onWaves(const LoneRun& run) {
  kPass(run.kernel, Waves::densest(*kTarget, run.block[0] * run.block[1] * run.block[2]));
}

void placeAccessesAlone(const LoneRun& run) {
  run.pipeline.module().setDataLayout(kGpuDataLayout);
  placeAccesses(run.kernel, {.use = flattenPointers(run.kernel)});
}

template <const Target* const& kTarget>
void pairFloatsAlone(const LoneRun& run) {
  const Machine machine(*kTarget);
  machine.adopt(run.pipeline.module());
  machine.pairFloats(run.pipeline.module());
}

constexpr std::array kLonePasses = std::to_array<LonePass>({
    {"align-vector-elements", onKernel<alignVectorElements>},
    {"check-calls", onKernel<checkCalls>},
    {"guard-stack", [](const LoneRun& run) { guardStack(run.kernel, 0); }},
    {"choose-shuffles-gfx90a", onWaves<chooseShuffles, kGfx90a>},
    {"choose-shuffles-gfx1100", onWaves<chooseShuffles, kGfx1100>},
    {"lower-synchronizations-gfx90a", onWaves<lowerSynchronizations, kGfx90a>},
    {"mirror-atomics-gfx90a", onWaves<mirrorAtomics, kGfx90a>},
    {"scope-atomics", [](const LoneRun& run) { scopeAtomics(run.kernel, false); }},
    {"place-accesses", placeAccessesAlone},
    {"hoist-bases", onKernel<hoistBases>},
    {"sink-offsets", onKernel<sinkOffsets>},
    {"join-halves", onKernel<joinHalves>},
    {"index-frames", onKernel<indexFrames>},
    {"pair-floats-gfx90a", pairFloatsAlone<kGfx90a>},
    {"pair-floats-gfx1100", pairFloatsAlone<kGfx1100>},
    {"pair-halves", onKernel<pairHalves>},
    {"unroll-loops", onKernel<unrollLoops>},
});

}  // namespace

std::span<const LonePass> lonePasses() { return kLonePasses; }

}  // namespace anywarp::compiler::amdgpu
