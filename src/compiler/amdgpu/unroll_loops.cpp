#include "compiler/amdgpu/unroll_loops.h"

#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>
#include <llvm/Transforms/Utils/UnrollLoop.h>

namespace anywarp::compiler::amdgpu {
namespace {

/// In instructions, after unrolling. The second bounds what all of a function's loops add.
constexpr uint64_t kLargestLoop = 800;
constexpr uint64_t kMostGrowth = 4000;

/// Addresses are integers here, and their casts cost nothing.
uint64_t sizeOf(const llvm::Loop& loop) {
  uint64_t size = 0;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    size += llvm::count_if(*block, [](const llvm::Instruction& each) {
      return !llvm::isa<llvm::PHINode, llvm::CastInst, llvm::GetElementPtrInst>(each);
    });
  }
  return size;
}

}  // namespace

void unrollLoops(llvm::Function& function) {
  llvm::DominatorTree dominators(function);
  llvm::LoopInfo loops(dominators);
  const llvm::TargetLibraryInfoImpl libraries(function.getParent()->getTargetTriple());
  llvm::TargetLibraryInfo library(libraries);
  llvm::AssumptionCache assumptions(function);
  llvm::ScalarEvolution evolution(function, library, assumptions, dominators, loops);
  const llvm::TargetTransformInfo costs(function.getDataLayout());

  uint64_t room = kMostGrowth;
  // Inner loops come first, and one that is unrolled can make its parent an inner loop.
  const auto outerFirst = loops.getLoopsInPreorder();
  for (llvm::Loop* loop : llvm::reverse(outerFirst)) {
    if (!loop->isInnermost() || loop->getExitingBlock() == nullptr) {
      continue;
    }
    const unsigned rounds = evolution.getSmallConstantTripCount(loop);
    const uint64_t size = rounds * sizeOf(*loop);
    if (rounds == 0 || size > std::min(kLargestLoop, room)) {
      continue;
    }
    room -= size;
    llvm::simplifyLoop(loop, &dominators, &loops, &evolution, &assumptions, nullptr, false);
    llvm::formLCSSARecursively(*loop->getOutermostLoop(), dominators, &loops, &evolution);
    llvm::UnrollLoop(loop, {.Count = rounds}, &loops, &evolution, &dominators, &assumptions, &costs,
                     nullptr, true);
  }
}

}  // namespace anywarp::compiler::amdgpu
