#include "compiler/cpu/lockstep.h"

#include "compiler/passes/synchronization.h"

namespace anywarp::compiler {
namespace {

using llvm::Value;

/// The first of the members that load from the same place.
Value* firstReader(llvm::IRBuilderBase& ir, Value* members, Value* pointer) {
  Value* address = ir.CreatePtrToInt(pointer, ir.getInt64Ty());
  if (pointer->getType()->getPointerAddressSpace() == kGenericSpace) {
    // Local memory has the same addresses in every lane.
    Value* lane = ir.CreateZExt(callIntrinsic(ir, Intrinsic::Lane), ir.getInt64Ty());
    address = ir.CreateSelect(callIntrinsic(ir, Intrinsic::IsLocal, pointer), lane, address);
  }
  Value* readers = callIntrinsic(ir, Intrinsic::MatchAny, {members, address});
  return ir.CreateBinaryIntrinsic(llvm::Intrinsic::cttz, readers, ir.getFalse());
}

void shareValue(llvm::LoadInst& load, Value* members) {
  const llvm::SmallVector<llvm::Use*> uses(llvm::make_pointer_range(load.uses()));
  llvm::IRBuilder<> ir(load.getNextNode());
  Value* source = firstReader(ir, members, load.getPointerOperand());
  llvm::IntegerType* type = ir.getIntNTy(load.getDataLayout().getTypeSizeInBits(load.getType()));
  Value* own = ir.CreateBitOrPointerCast(&load, type);
  Value* shared = nullptr;
  for (unsigned bit = 0; bit < type->getBitWidth(); bit += 32) {
    Value* word = ir.CreateZExtOrTrunc(bit == 0 ? own : ir.CreateLShr(own, bit), ir.getInt32Ty());
    word =
        ir.CreateZExtOrTrunc(callIntrinsic(ir, Intrinsic::Shuffle, {members, word, source}), type);
    shared = bit == 0 ? word : ir.CreateOr(shared, ir.CreateShl(word, bit));
  }
  shared = ir.CreateBitOrPointerCast(shared, load.getType());
  for (llvm::Use* use : uses) {
    use->set(shared);
  }
}

}  // namespace

void accessInLockstep(llvm::Function& function) {
  for (llvm::Instruction& access : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* load = llvm::dyn_cast<llvm::LoadInst>(&access);
    if (load != nullptr ? isSharedAmongThreads(load->getPointerAddressSpace())
                        : writesForOthers(access) && calledDefinition(access) == nullptr) {
      // The thread engine answers this once every lane has come as far as it can.
      llvm::IRBuilder<> ir(&access);
      Value* members = callIntrinsic(ir, Intrinsic::ActiveMask);
      // Nothing that writes shared memory runs between one lane's turn and the next.
      if (load != nullptr && load->getPointerAddressSpace() != kSharedSpace) {
        shareValue(*load, members);
      }
    }
  }
}

}  // namespace anywarp::compiler
