#include "compiler/ir/expression.h"

namespace anywarp::compiler {
namespace {

using Opcode = llvm::Instruction::BinaryOps;
using Predicate = llvm::CmpInst::Predicate;

llvm::Type* floatType(llvm::IRBuilderBase& builder, unsigned width) {
  if (width == 16) {
    return builder.getHalfTy();
  }
  return width == 32 ? builder.getFloatTy() : builder.getDoubleTy();
}

Expr binary(Opcode opcode, const Term& a, const Term& b) {
  const Expr anchor = Term::anchor(a, b);
  const Expr left = anchor.like(a);
  const Expr right = anchor.like(b);
  if (!left.isFloat() &&
      right.get() == llvm::ConstantExpr::getBinOpIdentity(opcode, left.type(), true)) {
    return left;
  }
  return anchor.with(anchor.builder().CreateBinOp(opcode, left.get(), right.get()));
}

Expr arithmetic(Opcode ofIntegers, Opcode ofFloats, const Term& a, const Term& b) {
  return binary(Term::anchor(a, b).isFloat() ? ofFloats : ofIntegers, a, b);
}

Expr comparison(Predicate ofIntegers, Predicate ofFloats, const Term& a, const Term& b) {
  return compare(Term::anchor(a, b).isFloat() ? ofFloats : ofIntegers, a, b);
}

/// An intrinsic whose second operand says whether its corner case is poison.
Expr applyWithoutPoison(llvm::Intrinsic::ID id, Expr a) {
  return a.with(a.builder().CreateBinaryIntrinsic(id, a.get(), a.builder().getFalse()));
}

}  // namespace

std::optional<uint64_t> Expr::constant() const {
  const auto* known = llvm::dyn_cast<llvm::ConstantInt>(value_);
  return known != nullptr ? std::optional(known->getZExtValue()) : std::nullopt;
}

Expr Expr::like(const Term& term) const {
  if (term.expr_.get() != nullptr) {
    return term.expr_;
  }
  return isFloat() ? with(llvm::ConstantFP::get(type(), term.real_))
                   : integer(*builder_, width(), term.integer_);
}

Expr Expr::bits() const {
  return with(builder_->CreateBitCast(value_, builder_->getIntNTy(width())));
}

Expr Expr::asFloat() const {
  return with(builder_->CreateBitCast(value_, floatType(*builder_, width())));
}

Expr Expr::resized(unsigned width, bool isSigned) const {
  return with(builder_->CreateIntCast(value_, builder_->getIntNTy(width), isSigned));
}

Expr Expr::converted(unsigned width) const {
  return with(builder_->CreateFPCast(value_, floatType(*builder_, width)));
}

Expr Expr::field(unsigned first, unsigned count, bool isSigned) const {
  if (isSigned) {
    return shiftRight(*this << (width() - first - count), width() - count, true);
  }
  return (*this >> first) & llvm::maskTrailingOnes<uint64_t>(count);
}

Expr Term::anchor(const Term& a, const Term& b) {
  const Expr found = a.expr_.get() != nullptr ? a.expr_ : b.expr_;
  require(found.get() != nullptr, "one of two operands has a type");
  return found;
}

Expr integer(llvm::IRBuilderBase& builder, unsigned width, uint64_t value) {
  return {builder, builder.getInt(llvm::APInt(64, value).zextOrTrunc(width))};
}

Expr operator+(const Term& a, const Term& b) { return arithmetic(Opcode::Add, Opcode::FAdd, a, b); }
Expr operator-(const Term& a, const Term& b) { return arithmetic(Opcode::Sub, Opcode::FSub, a, b); }
Expr operator*(const Term& a, const Term& b) { return arithmetic(Opcode::Mul, Opcode::FMul, a, b); }
Expr operator/(const Term& a, const Term& b) { return binary(Opcode::FDiv, a, b); }
Expr operator&(const Term& a, const Term& b) { return binary(Opcode::And, a, b); }
Expr operator|(const Term& a, const Term& b) { return binary(Opcode::Or, a, b); }
Expr operator^(const Term& a, const Term& b) { return binary(Opcode::Xor, a, b); }
Expr operator-(Expr a) { return a.isFloat() ? a.with(a.builder().CreateFNeg(a.get())) : 0 - a; }
Expr operator~(Expr a) { return a.with(a.builder().CreateNot(a.get())); }

Expr operator<<(const Term& a, const Term& count) { return binary(Opcode::Shl, a, count); }
Expr operator>>(const Term& a, const Term& count) { return binary(Opcode::LShr, a, count); }

Expr shiftRight(const Term& a, const Term& count, bool isSigned) {
  return binary(isSigned ? Opcode::AShr : Opcode::LShr, a, count);
}

Expr operator==(const Term& a, const Term& b) {
  return comparison(Predicate::ICMP_EQ, Predicate::FCMP_OEQ, a, b);
}
Expr operator!=(const Term& a, const Term& b) {
  return comparison(Predicate::ICMP_NE, Predicate::FCMP_UNE, a, b);
}
Expr operator<(const Term& a, const Term& b) {
  return comparison(Predicate::ICMP_SLT, Predicate::FCMP_OLT, a, b);
}
Expr operator>(const Term& a, const Term& b) {
  return comparison(Predicate::ICMP_SGT, Predicate::FCMP_OGT, a, b);
}
Expr operator<=(const Term& a, const Term& b) {
  return comparison(Predicate::ICMP_SLE, Predicate::FCMP_OLE, a, b);
}
Expr operator>=(const Term& a, const Term& b) {
  return comparison(Predicate::ICMP_SGE, Predicate::FCMP_OGE, a, b);
}

Expr below(const Term& a, const Term& b) { return compare(Predicate::ICMP_ULT, a, b); }

Expr compare(Predicate predicate, const Term& a, const Term& b) {
  const Expr anchor = Term::anchor(a, b);
  return anchor.with(
      anchor.builder().CreateCmp(predicate, anchor.like(a).get(), anchor.like(b).get()));
}

Expr select(Expr condition, const Term& a, const Term& b) {
  const Expr anchor = Term::anchor(a, b);
  if (const std::optional<uint64_t> known = condition.constant()) {
    return anchor.like(*known != 0 ? a : b);
  }
  return anchor.with(
      anchor.builder().CreateSelect(condition.get(), anchor.like(a).get(), anchor.like(b).get()));
}

Expr minimum(const Term& a, const Term& b, bool isSigned) {
  return apply(isSigned ? llvm::Intrinsic::smin : llvm::Intrinsic::umin, a, b);
}

Expr maximum(const Term& a, const Term& b, bool isSigned) {
  return apply(isSigned ? llvm::Intrinsic::smax : llvm::Intrinsic::umax, a, b);
}

Expr quotient(Expr a, const Term& b) {
  return a.with(a.builder().CreateUDiv(a.get(), a.like(b).get()));
}

Expr remainderOf(Expr a, const Term& b) {
  return a.with(a.builder().CreateURem(a.get(), a.like(b).get()));
}

Expr leadingZeros(Expr a) { return applyWithoutPoison(llvm::Intrinsic::ctlz, a); }
Expr trailingZeros(Expr a) { return applyWithoutPoison(llvm::Intrinsic::cttz, a); }
Expr populationCount(Expr a) { return apply(llvm::Intrinsic::ctpop, a); }

Expr magnitude(Expr a) {
  return a.isFloat() ? apply(llvm::Intrinsic::fabs, a)
                     : applyWithoutPoison(llvm::Intrinsic::abs, a);
}

Expr squareRoot(Expr a) { return apply(llvm::Intrinsic::sqrt, a); }

Expr fusedMultiplyAdd(Expr a, const Term& b, const Term& c) {
  return a.with(a.builder().CreateFMA(a.get(), a.like(b).get(), a.like(c).get()));
}

Expr copySign(const Term& value, Expr sign) {
  return apply(llvm::Intrinsic::copysign, value, sign);
}
Expr isNan(Expr a) { return compare(Predicate::FCMP_UNO, a, 0); }
Expr isFinite(Expr a) { return magnitude(a) < std::numeric_limits<double>::infinity(); }
Expr signBit(Expr a) { return a.bits() < 0; }

Expr apply(llvm::Intrinsic::ID id, Expr a) {
  return a.with(a.builder().CreateUnaryIntrinsic(id, a.get()));
}

Expr apply(llvm::Intrinsic::ID id, const Term& a, const Term& b) {
  const Expr anchor = Term::anchor(a, b);
  return anchor.with(
      anchor.builder().CreateBinaryIntrinsic(id, anchor.like(a).get(), anchor.like(b).get()));
}

Exprs split(Expr whole, unsigned width) {
  const Expr bits = whole.bits();
  Exprs parts;
  for (unsigned first = 0; first < bits.width(); first += width) {
    parts.push_back((bits >> first).resized(width));
  }
  return parts;
}

Expr join(llvm::ArrayRef<Expr> parts) {
  const unsigned width = parts.front().width();
  Expr whole = parts.front().bits().resized(width * parts.size());
  for (size_t i = 1; i < parts.size(); ++i) {
    whole = whole | (parts[i].bits().resized(whole.width()) << (i * width));
  }
  return whole;
}

Exprs regroup(llvm::ArrayRef<Expr> parts, unsigned width) {
  const size_t group = std::max(1U, width / parts.front().width());
  Exprs result;
  for (size_t i = 0; i < parts.size(); i += group) {
    result.append(split(join(parts.slice(i, group)), width));
  }
  return result;
}

llvm::SmallVector<llvm::Value*> valuesOf(llvm::ArrayRef<Expr> expressions) {
  llvm::SmallVector<llvm::Value*> values;
  for (const Expr expression : expressions) {
    values.push_back(expression.get());
  }
  return values;
}

Expr emit(llvm::IRBuilderBase& builder, Intrinsic intrinsic, llvm::ArrayRef<Expr> arguments) {
  return {builder, callIntrinsic(builder, intrinsic, valuesOf(arguments))};
}

Expr emit(llvm::IRBuilderBase& builder, Service service, llvm::ArrayRef<Expr> arguments) {
  llvm::SmallVector<llvm::Value*> words;
  for (const Expr argument : arguments) {
    words.push_back(argument.bits().resized(64).get());
  }
  return {builder, callService(builder, service, words)};
}

void emitTrap(llvm::IRBuilderBase& builder, Trap trap) {
  callIntrinsic(builder, Intrinsic::Trap, {builder.getInt32(static_cast<uint32_t>(trap))});
  builder.CreateUnreachable();
}

llvm::BasicBlock* newBlock(llvm::IRBuilderBase& builder) {
  return llvm::BasicBlock::Create(builder.getContext(), "", builder.GetInsertBlock()->getParent());
}

void emitIf(Expr condition, llvm::function_ref<void()> body) {
  llvm::IRBuilderBase& builder = condition.builder();
  llvm::BasicBlock* inside = newBlock(builder);
  inside->moveAfter(builder.GetInsertBlock());
  llvm::BasicBlock* after = newBlock(builder);
  builder.CreateCondBr(condition.get(), inside, after);
  builder.SetInsertPoint(inside);
  body();
  if (builder.GetInsertBlock()->getTerminator() == nullptr) {
    builder.CreateBr(after);
  }
  after->moveAfter(builder.GetInsertBlock());
  builder.SetInsertPoint(after);
}

void emitIfElse(Expr condition, llvm::function_ref<void()> body,
                llvm::function_ref<void()> otherwise) {
  llvm::IRBuilderBase& builder = condition.builder();
  llvm::BasicBlock* after = newBlock(builder);
  emitIf(condition, [&] {
    body();
    builder.CreateBr(after);
  });
  otherwise();
  builder.CreateBr(after);
  after->moveAfter(builder.GetInsertBlock());
  builder.SetInsertPoint(after);
}

}  // namespace anywarp::compiler
