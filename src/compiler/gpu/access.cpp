#include "compiler/gpu/access.h"

#include <llvm/Support/KnownBits.h>

namespace anywarp::compiler {
namespace {

unsigned pointerIndexOf(const llvm::Instruction& access) {
  return llvm::isa<llvm::StoreInst>(access) ? 1 : 0;
}

}  // namespace

Expr addressOf(llvm::IRBuilderBase& ir, llvm::Value* pointer) {
  llvm::Type* type = ir.GetInsertBlock()->getDataLayout().getIntPtrType(pointer->getType());
  if (llvm::Operator::getOpcode(pointer) == llvm::Instruction::IntToPtr) {
    return {ir, ir.CreateZExtOrTrunc(llvm::cast<llvm::User>(pointer)->getOperand(0), type)};
  }
  return {ir, ir.CreatePtrToInt(pointer, type)};
}

llvm::Value* pointerTo(Expr address, unsigned space) {
  return address.builder().CreateIntToPtr(address.get(), address.builder().getPtrTy(space));
}

llvm::Use& pointerUse(llvm::Instruction& access) {
  return access.getOperandUse(pointerIndexOf(access));
}

unsigned accessedSpace(const llvm::Instruction& access) {
  return access.getOperand(pointerIndexOf(access))->getType()->getPointerAddressSpace();
}

llvm::Type* accessedType(const llvm::Instruction& access) {
  return llvm::isa<llvm::LoadInst, llvm::StoreInst>(access) ? llvm::getLoadStoreType(&access)
                                                            : access.getOperand(1)->getType();
}

bool isAccess(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(
      instruction);
}

std::pair<llvm::Value*, int64_t> splitOffset(llvm::Value* address) {
  namespace match = llvm::PatternMatch;
  uint64_t offset = 0;
  llvm::Value* rest = nullptr;
  const llvm::APInt* term = nullptr;
  while (match::match(address, match::m_AddLike(match::m_Value(rest), match::m_APInt(term)))) {
    address = rest;
    offset += term->getSExtValue();
  }
  return {address, static_cast<int64_t>(offset)};
}

Expr load(Expr address, unsigned space, unsigned width) {
  llvm::IRBuilderBase& ir = address.builder();
  return {ir, ir.CreateAlignedLoad(ir.getIntNTy(width), pointerTo(address, space),
                                   llvm::Align(width / 8))};
}

void store(Expr address, unsigned space, Expr value) {
  address.builder().CreateAlignedStore(value.get(), pointerTo(address, space),
                                       llvm::Align(value.width() / 8));
}

Expr divideExactly(Expr value, unsigned bits, unsigned depth) {
  namespace match = llvm::PatternMatch;
  constexpr unsigned kDeepest = 8;
  if (bits == 0) {
    return value;
  }
  const llvm::DataLayout& layout = value.builder().GetInsertBlock()->getDataLayout();
  llvm::Value* a = nullptr;
  llvm::Value* b = nullptr;
  const auto divides = [&](llvm::Value* term) {
    return depth < kDeepest && llvm::computeKnownBits(term, layout).countMinTrailingZeros() >= bits;
  };
  const auto divide = [&](llvm::Value* term) {
    return divideExactly(value.with(term), bits, depth + 1);
  };
  uint64_t shift = 0;
  if (match::match(value.get(), match::m_Shl(match::m_Value(a), match::m_ConstantInt(shift))) &&
      shift >= bits) {
    return value.with(a) << (shift - bits);
  }
  if (match::match(value.get(), match::m_AddLike(match::m_Value(a), match::m_Value(b))) &&
      (divides(b) || divides(a))) {
    return divide(a) + divide(b);
  }
  if (match::match(value.get(), match::m_Mul(match::m_Value(a), match::m_Value(b))) && divides(b)) {
    return value.with(a) * divide(b);
  }
  return shiftRight(value, bits, true);
}

}  // namespace anywarp::compiler
