#include "compiler/cpu/tune/interleave_warps.h"

#include "compiler/cpu/block_context.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {

using llvm::Instruction;

llvm::SmallVector<Instruction*> instructionsOfEachWarp(llvm::Function& region) {
  llvm::SetVector<llvm::Value*> own;
  own.insert(region.getArg(kFrameArgument));
  own.insert(region.getArg(kWarpArgument));
  own.insert_range(localVariables(region));
  for (size_t i = 0; i < own.size(); ++i) {
    own.insert_range(own[i]->users());
  }
  return llvm::to_vector(llvm::map_range(llvm::drop_begin(own, 2), llvm::CastTo<Instruction>));
}

WarpCopies interleaveWarps(llvm::Function& region, unsigned warps) {
  auto own = instructionsOfEachWarp(region);
  llvm::erase_if(own, [](const Instruction* instruction) { return instruction->isTerminator(); });
  WarpCopies copies;
  for (unsigned warp = warps - 1; warp > 0; --warp) {
    llvm::ValueToValueMapTy map;
    map[region.getArg(kFrameArgument)] = region.getArg(kKernelArgumentCount + 2 * (warp - 1));
    map[region.getArg(kWarpArgument)] = region.getArg(kKernelArgumentCount + 2 * warp - 1);
    for (Instruction* instruction : own) {
      Instruction* copy = instruction->clone();
      copy->insertAfter(instruction->getIterator());
      map[instruction] = copy;
      copies[instruction].push_back(copy);
    }
    for (Instruction* instruction : own) {
      llvm::RemapInstruction(instruction->getNextNode(), map,
                             llvm::RF_NoModuleLevelChanges | llvm::RF_IgnoreMissingLocals);
    }
  }
  return copies;
}

}  // namespace anywarp::compiler
