#include "compiler/spirv/lower/narrow_barriers.h"

#include "compiler/gpu/coherence.h"
#include "compiler/spirv/lower/cooperative_matrices.h"

namespace anywarp::compiler::spirv {
namespace {

using llvm::Instruction;

constexpr unsigned kSemanticsOperand = 2;

bool isBarrierOverBuffers(const Instruction& call) {
  return shaderCodeOf(call) == spv::OpControlBarrier &&
         (constantOperand(call, kSemanticsOperand) & spv::MemorySemanticsUniformMemoryMask) != 0;
}

unsigned globalEffectsOf(const Instruction& call) {
  if (shaderCodeOf(call) == spv::OpMemoryBarrier) {
    return kReadsGlobal | kWritesGlobal;
  }
  // Only spilled shared memory is reached so, and only to read it.
  return isTileAccess(call) && accessedSpace(call) == kBufferSpace ? kReadsGlobal : 0;
}

/// Without MakeAvailable and MakeVisible, which would hold for all the memory that it names.
void orderBuffers(llvm::IRBuilderBase& ir, const Instruction& barrier,
                  spv::MemorySemanticsMask direction) {
  instruction(spv::OpMemoryBarrier, ir.getVoidTy(),
              {{ir, barrier.getOperand(1)},
               integer(ir, 32, direction | spv::MemorySemanticsUniformMemoryMask)},
              false);
}

}  // namespace

void narrowBarriers(llvm::Function& kernel) {
  for (const auto& [barrier, ordering] :
       findGlobalOrderings(kernel, isBarrierOverBuffers, globalEffectsOf)) {
    if (ordering == GlobalOrdering::Visibility) {
      continue;
    }
    llvm::IRBuilder<> ir(barrier);
    barrier->setOperand(kSemanticsOperand, ir.getInt32(workgroupSemantics()));
    if (ordering == GlobalOrdering::Order) {
      orderBuffers(ir, *barrier, spv::MemorySemanticsReleaseMask);
      ir.SetInsertPoint(barrier->getNextNode());
      orderBuffers(ir, *barrier, spv::MemorySemanticsAcquireMask);
    }
  }
}

}  // namespace anywarp::compiler::spirv
