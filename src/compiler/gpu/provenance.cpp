#include "compiler/gpu/provenance.h"

namespace anywarp::compiler {
namespace {

constexpr unsigned kTagged = Provenance::kShared | Provenance::kLocal;
/// Pinned and managed memory lies above this.
constexpr int64_t kLargestNumber = int64_t{1} << 40;
constexpr int64_t kLargestScale = int64_t{1} << 24;

bool mayBeAddress(const llvm::Type* type) {
  return type->isIntegerTy(64) ||
         (type->isPointerTy() && type->getPointerAddressSpace() != kSharedSpace);
}

bool isNear(uint64_t value, uint64_t base, int64_t distance) {
  return value - base + distance < 2 * static_cast<uint64_t>(distance);
}

unsigned sourceOfConstant(uint64_t value) {
  if (isNear(value, gpu::kSharedBase, INT32_MAX)) {
    return Provenance::kShared;
  }
  if (isNear(value, gpu::kLocalBase, INT32_MAX)) {
    return Provenance::kLocal;
  }
  return isNear(value, 0, kLargestNumber) ? Provenance::kPlain : Provenance::kOpaque;
}

/// For an operation after which an address's upper half no longer tells its space.
unsigned scrambled(unsigned sources) {
  return (sources & kTagged) != 0 ? Provenance::kOpaque : sources;
}

unsigned sourceOfSum(unsigned a, unsigned b) {
  if (a == 0 || b == 0) {
    return 0;
  }
  if (a == Provenance::kPlain || b == Provenance::kPlain) {
    return a == Provenance::kPlain ? b : a;
  }
  return scrambled(a | b);
}

/// A multiple of what was loaded is an offset. A large factor may be building an upper half.
unsigned sourceOfMultiple(unsigned sources, int64_t factor) {
  if (!isNear(factor, 0, kLargestScale)) {
    return Provenance::kOpaque;
  }
  const bool scales = factor > 1 && (sources & Provenance::kLoaded) != 0;
  return scrambled(scales ? (sources & ~Provenance::kLoaded) | Provenance::kPlain : sources);
}

}  // namespace

Provenance::Provenance(llvm::Function& kernel) {
  llvm::SmallVector<const llvm::Instruction*> values;
  for (const llvm::BasicBlock* block : llvm::ReversePostOrderTraversal(&kernel)) {
    for (const llvm::Instruction& instruction : *block) {
      if (mayBeAddress(instruction.getType())) {
        sources_[values.emplace_back(&instruction)] = 0;
      }
    }
  }
  for (bool changed = true; changed;) {
    changed = false;
    for (const llvm::Instruction* value : values) {
      const unsigned found = derive(*value);
      unsigned& known = sources_[value];
      changed |= (found & ~known) != 0;
      known |= found;
    }
  }
}

unsigned Provenance::of(const llvm::Value* value) const {
  if (!mayBeAddress(value->getType()) || llvm::isa<llvm::ConstantPointerNull>(value)) {
    return kPlain;
  }
  if (const auto* number = llvm::dyn_cast<llvm::ConstantInt>(value)) {
    return sourceOfConstant(number->getZExtValue());
  }
  if (const auto* cast = llvm::dyn_cast<llvm::ConstantExpr>(value);
      cast != nullptr && cast->getOpcode() == llvm::Instruction::IntToPtr) {
    return of(cast->getOperand(0));
  }
  return llvm::isa<llvm::UndefValue>(value) ? 0 : sources_.lookup_or(value, kOpaque);
}

unsigned Provenance::derive(const llvm::Instruction& instruction) const {
  using llvm::Instruction;
  const auto operand = [&](unsigned index) { return of(instruction.getOperand(index)); };
  const auto* constant = instruction.isBinaryOp()
                             ? llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1))
                             : nullptr;
  const int64_t number = constant != nullptr ? constant->getSExtValue() : 0;
  switch (instruction.getOpcode()) {
    case Instruction::ZExt:
    case Instruction::SExt:
    case Instruction::IntToPtr:
    case Instruction::PtrToInt:
    case Instruction::Freeze:
      return operand(0);
    case Instruction::Select:
      return operand(1) | operand(2);
    case Instruction::PHI: {
      unsigned all = 0;
      for (const llvm::Value* incoming : instruction.operands()) {
        all |= of(incoming);
      }
      return all;
    }
    case Instruction::Add:
    case Instruction::Or:
      return sourceOfSum(operand(0), operand(1));
    case Instruction::Sub:
      return sourceOfSum(operand(0), scrambled(operand(1)));
    case Instruction::And:
      if (constant != nullptr && isNear(number, 0, INT64_C(1) << 32)) {
        return number < 0 ? operand(0) : kPlain;
      }
      return scrambled(operand(0) | operand(1));
    case Instruction::Xor:
      return scrambled(operand(0) | operand(1));
    case Instruction::Mul:
      return constant != nullptr ? sourceOfMultiple(operand(0), number)
                                 : scrambled(operand(0) | operand(1));
    case Instruction::Shl:
      return constant != nullptr ? sourceOfMultiple(operand(0), INT64_C(1) << (number & 63))
                                 : kOpaque;
    case Instruction::LShr:
    case Instruction::AShr:
    case Instruction::UDiv:
    case Instruction::SDiv:
    case Instruction::URem:
    case Instruction::SRem:
      return (operand(0) & ~kPlain) == 0 ? operand(0) : kOpaque;
    case Instruction::Load:
    case Instruction::AtomicRMW:
      return kLoaded;
    default:
      if (llvm::isa<llvm::MinMaxIntrinsic>(instruction)) {
        return operand(0) | operand(1);
      }
      return launchWordOf(instruction) ? kPlain : kOpaque;
  }
}

}  // namespace anywarp::compiler
