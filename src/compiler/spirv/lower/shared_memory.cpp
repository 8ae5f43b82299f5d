#include "compiler/spirv/lower/shared_memory.h"

namespace anywarp::compiler::spirv {
namespace {

using llvm::Instruction;

/// Calls `move` with the address of each access to shared memory, for its new pointer.
void moveSharedAccesses(llvm::Function& kernel,
                        llvm::function_ref<llvm::Value*(Instruction&, Expr)> move) {
  for (Instruction& access : llvm::instructions(kernel)) {
    if (isAccess(access) && accessedSpace(access) == kSharedSpace) {
      llvm::IRBuilder<> ir(&access);
      pointerUse(access).set(move(access, addressOf(ir, pointerUse(access))));
    }
  }
}

}  // namespace

bool accessesSharedMemory(llvm::Function& kernel) {
  return llvm::any_of(llvm::instructions(kernel), [](Instruction& access) {
    return isAccess(access) && accessedSpace(access) == kSharedSpace;
  });
}

void spillSharedMemory(llvm::Function& kernel) {
  llvm::IRBuilder<> ir(&*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Expr workgroup = builtIn(ir, spv::BuiltInWorkgroupId, 2);
  for (const uint32_t axis : {1, 0}) {
    workgroup = workgroup * builtIn(ir, spv::BuiltInNumWorkgroups, axis) +
                builtIn(ir, spv::BuiltInWorkgroupId, axis);
  }
  const Expr offset = workgroup * launchWord(ir, offsetof(LaunchHeader, spillBytes));
  llvm::Value* start =
      (launchWord(ir, offsetof(LaunchHeader, spill), 64) + offset.resized(64)).get();
  moveSharedAccesses(kernel, [&](Instruction&, Expr address) {
    const auto [base, constant] = splitOffset(address.get());
    return pointerTo(address.with(start) + address.with(base).resized(64, true) + constant,
                     kBufferSpace);
  });
}

void indexSharedMemory(llvm::Function& kernel) {
  moveSharedAccesses(kernel, [](Instruction& access, Expr address) {
    const unsigned bits = llvm::Log2_32(accessedType(access)->getScalarSizeInBits() / 8);
    return pointerTo(divideExactly(address, bits), kSharedArray);
  });
}

}  // namespace anywarp::compiler::spirv
