#include "compiler/spirv/lone_passes.h"

#include "compiler/passes/print_analyses.h"
#include "compiler/spirv/lower/arithmetic.h"
#include "compiler/spirv/lower/atomics.h"
#include "compiler/spirv/lower/shared_memory.h"
#include "compiler/spirv/lower/structurize.h"
#include "compiler/spirv/lower/synchronizations.h"

namespace anywarp::compiler::spirv {
namespace {

constexpr Traits kPlainDevice;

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
    {"lower-atomics", lowerAtomicsAlone},
    {"index-shared-memory", onKernel<indexSharedMemory>},
    {"lower-arithmetic", lowerArithmeticAlone},
    {"structurize", structurizeAlone},
});

}  // namespace

std::span<const LonePass> lonePasses() { return kLonePasses; }

}  // namespace anywarp::compiler::spirv
