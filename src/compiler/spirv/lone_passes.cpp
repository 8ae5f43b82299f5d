#include "compiler/spirv/lone_passes.h"

#include "compiler/gpu/matrix/choose_products.h"
#include "compiler/gpu/matrix/pair_products.h"
#include "compiler/gpu/matrix/tile_products.h"
#include "compiler/passes/print_analyses.h"
#include "compiler/spirv/lower/arithmetic.h"
#include "compiler/spirv/lower/atomics.h"
#include "compiler/spirv/lower/cooperative_matrices.h"
#include "compiler/spirv/lower/merge_guarded_loads.h"
#include "compiler/spirv/lower/narrow_barriers.h"
#include "compiler/spirv/lower/pack_halves.h"
#include "compiler/spirv/lower/shared_memory.h"
#include "compiler/spirv/lower/structurize.h"
#include "compiler/spirv/lower/synchronizations.h"

namespace anywarp::compiler::spirv {
namespace {

constexpr Traits kPlainDevice;

using enum gpu::MatrixElement;
constexpr std::array kSomeUnits =
    std::to_array<gpu::MatrixUnit>({{16, 16, 16, F16, F16, F32}, {16, 16, 16, S8, S8, S32}});
constexpr MatrixCores kSomeCores{kSomeUnits};

void chooseProductsAlone(const LoneRun& run) {
  chooseMatrixProducts(run.pipeline.module(), kSomeCores);
}

void pairProductsAlone(const LoneRun& run) { pairMatrixProducts(run.kernel, kSomeCores); }

void tileProductsAlone(const LoneRun& run) {
  run.pipeline.module().setDataLayout(kGpuDataLayout);
  tileMatrixProducts(run.kernel, kSomeCores, cooperativeMatrices(), kFirstFreeWord);
}

void narrowBarriersAlone(const LoneRun& run) {
  lowerAtomics(run.kernel, kPlainDevice);
  lowerSynchronizations(run.kernel, {run.block}, kPlainDevice, kFirstFreeWord);
  narrowBarriers(run.kernel);
}

void lowerForNarrowSubgroups(const LoneRun& run) {
  lowerSynchronizations(run.kernel, {run.block, true}, {.subgroupSize = 8}, kFirstFreeWord);
}

void lowerAtomicsAlone(const LoneRun& run) { lowerAtomics(run.kernel, kPlainDevice); }

void lowerArithmeticAlone(const LoneRun& run) { lowerArithmetic(run.kernel, kPlainDevice); }

void structurizeAlone(const LoneRun& run) {
  const Constructs constructs = structurize(
      run.kernel, [](const llvm::Instruction& call) { return needsWorkgroup(call, kPlainDevice); });
  for (const llvm::BasicBlock& header : run.kernel) {
    if (const auto [merge, continuing] = constructs.lookup(&header); merge != nullptr) {
      run.out << labelOf(header) << (continuing != nullptr ? ": loop" : ": selection")
              << ", merges at " << labelOf(*merge) << '\n';
    }
  }
}

constexpr std::array kLonePasses = std::to_array<LonePass>({
    {"choose-matrix-products", chooseProductsAlone},
    {"merge-guarded-loads", onKernel<mergeGuardedLoads>},
    {"pair-matrix-products", pairProductsAlone},
    {"tile-matrix-products", tileProductsAlone},
    {"lower-atomics", lowerAtomicsAlone},
    {"index-shared-memory", onKernel<indexSharedMemory>},
    {"lower-arithmetic", lowerArithmeticAlone},
    {"pack-halves", onKernel<packHalves>},
    {"structurize", structurizeAlone},
    {"exchange-through-memory", lowerForNarrowSubgroups},
    {"narrow-barriers", narrowBarriersAlone},
});

}  // namespace

std::span<const LonePass> lonePasses() { return kLonePasses; }

}  // namespace anywarp::compiler::spirv
