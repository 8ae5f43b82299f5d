#include "compiler/spirv/lower/shared_memory.h"

#include "compiler/spirv/lower/cooperative_matrices.h"

namespace anywarp::compiler::spirv {
namespace {

using llvm::Instruction;

bool isSharedAccess(const Instruction& access) {
  return (isAccess(access) || isTileAccess(access)) && accessedSpace(access) == kSharedSpace;
}

/// A call's name and type depend on the space of its pointer.
Expr tileAccessAt(llvm::IRBuilderBase& ir, Instruction& access, llvm::Value* pointer) {
  Exprs operands = operandsOf(ir, access);
  operands.front() = {ir, pointer};
  return instruction(static_cast<spv::Op>(shaderCodeOf(access).value()), access.getType(), operands,
                     false);
}

/// Drivers fold the offsets of a tile's elements only if they see that no sum wraps round.
Expr indexOfTile(Expr address, uint32_t wordBytes) {
  constexpr uint32_t kAllIndices = (1 << 20) - 1;
  const unsigned bits = llvm::Log2_32(wordBytes);
  const auto [base, offset] = splitOffset(address.get());
  const llvm::DataLayout& layout = address.builder().GetInsertBlock()->getDataLayout();
  if (offset >= 0 && offset % wordBytes == 0 && llvm::isKnownNonNegative(base, layout)) {
    return (divideExactly(address.with(base), bits) & kAllIndices) + (offset >> bits);
  }
  return divideExactly(address, bits) & kAllIndices;
}

/// Calls `move` with the address of each access to shared memory, for its new pointer.
void moveSharedAccesses(llvm::Function& kernel,
                        llvm::function_ref<llvm::Value*(Instruction&, Expr)> move) {
  rewrite(kernel, [&](llvm::IRBuilderBase& ir, Instruction& access) -> std::optional<Expr> {
    if (!isSharedAccess(access)) {
      return std::nullopt;
    }
    llvm::Value* pointer = move(access, addressOf(ir, pointerUse(access)));
    if (isTileAccess(access)) {
      return tileAccessAt(ir, access, pointer);
    }
    pointerUse(access).set(pointer);
    return std::nullopt;
  });
}

}  // namespace

bool accessesSharedMemory(llvm::Function& kernel) {
  return llvm::any_of(llvm::instructions(kernel), isSharedAccess);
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
    if (isTileAccess(access)) {
      return pointerTo(indexOfTile(address, wordBytesOf(access)), kSharedArray);
    }
    const unsigned bits = llvm::Log2_32(accessedType(access)->getScalarSizeInBits() / 8);
    return pointerTo(divideExactly(address, bits), kSharedArray);
  });
}

}  // namespace anywarp::compiler::spirv
