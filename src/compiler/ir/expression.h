// Arithmetic on LLVM values in the notation of C++, so that an instruction's meaning reads like
// its section of the ISA. Each operator emits an instruction at the builder's insertion point.
#pragma once

#include <concepts>
#include <span>

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

class Term;

class Expr {
 public:
  Expr() = default;
  Expr(llvm::IRBuilderBase& builder, llvm::Value* value) : builder_(&builder), value_(value) {}

  llvm::Value* get() const { return value_; }
  llvm::IRBuilderBase& builder() const { return *builder_; }
  llvm::Type* type() const { return value_->getType(); }
  unsigned width() const { return type()->getScalarSizeInBits(); }
  bool isFloat() const { return type()->isFloatingPointTy(); }
  std::optional<uint64_t> constant() const;

  /// Another value of the same builder.
  Expr with(llvm::Value* value) const { return {*builder_, value}; }
  /// A number as a constant of this type. An Expr stays as it is.
  Expr like(const Term& term) const;

  /// The same bits as an integer, or as the floating-point type of their width.
  Expr bits() const;
  Expr asFloat() const;

  /// An integer, cut or extended to `width`.
  Expr resized(unsigned width, bool isSigned = false) const;
  /// A floating-point number, rounded to the nearest of `width` bits.
  Expr converted(unsigned width) const;
  /// `count` bits from bit `first` on, extended to this integer's width.
  Expr field(unsigned first, unsigned count, bool isSigned = false) const;

 private:
  llvm::IRBuilderBase* builder_ = nullptr;
  llvm::Value* value_ = nullptr;
};

using Exprs = llvm::SmallVector<Expr, 4>;

/// An operand: an Expr, or a number that takes the type of the Expr beside it.
class Term {
 public:
  Term(Expr expr) : expr_(expr) {}
  Term(double number) : real_(number) {}
  template <std::integral T>
  Term(T number) : integer_(static_cast<uint64_t>(number)), real_(static_cast<double>(number)) {}

  /// Whichever of the two is an Expr.
  static Expr anchor(const Term& a, const Term& b);

 private:
  friend class Expr;

  Expr expr_;
  uint64_t integer_ = 0;
  double real_ = 0;
};

Expr integer(llvm::IRBuilderBase& builder, unsigned width, uint64_t value);

Expr operator+(const Term& a, const Term& b);
Expr operator-(const Term& a, const Term& b);
Expr operator*(const Term& a, const Term& b);
Expr operator/(const Term& a, const Term& b);  // floating point only
Expr operator&(const Term& a, const Term& b);
Expr operator|(const Term& a, const Term& b);
Expr operator^(const Term& a, const Term& b);
Expr operator-(Expr a);
Expr operator~(Expr a);

// The count must be less than the width. `>>` fills with zeros.
Expr operator<<(const Term& a, const Term& count);
Expr operator>>(const Term& a, const Term& count);
Expr shiftRight(const Term& a, const Term& count, bool isSigned);

// As in C++. Integers are signed.
Expr operator==(const Term& a, const Term& b);
Expr operator!=(const Term& a, const Term& b);
Expr operator<(const Term& a, const Term& b);
Expr operator>(const Term& a, const Term& b);
Expr operator<=(const Term& a, const Term& b);
Expr operator>=(const Term& a, const Term& b);
/// a < b, unsigned.
Expr below(const Term& a, const Term& b);
Expr compare(llvm::CmpInst::Predicate predicate, const Term& a, const Term& b);

Expr select(Expr condition, const Term& a, const Term& b);

/// Of integers.
Expr minimum(const Term& a, const Term& b, bool isSigned);
Expr maximum(const Term& a, const Term& b, bool isSigned);
/// Unsigned. The divisor must not be 0.
Expr quotient(Expr a, const Term& b);
Expr remainderOf(Expr a, const Term& b);
Expr leadingZeros(Expr a);
Expr trailingZeros(Expr a);
Expr populationCount(Expr a);

Expr magnitude(Expr a);
Expr squareRoot(Expr a);
Expr fusedMultiplyAdd(Expr a, const Term& b, const Term& c);
Expr copySign(const Term& value, Expr sign);
Expr isNan(Expr a);
Expr isFinite(Expr a);
Expr signBit(Expr a);

/// An LLVM intrinsic whose operands and result have one type.
Expr apply(llvm::Intrinsic::ID id, Expr a);
Expr apply(llvm::Intrinsic::ID id, const Term& a, const Term& b);

/// The bits of `whole` as integers of `width` bits, the least significant first, and back.
Exprs split(Expr whole, unsigned width);
Expr join(llvm::ArrayRef<Expr> parts);
/// The same bits, in integers of another width.
Exprs regroup(llvm::ArrayRef<Expr> parts, unsigned width);

llvm::SmallVector<llvm::Value*> valuesOf(llvm::ArrayRef<Expr> expressions);

Expr emit(llvm::IRBuilderBase& builder, Intrinsic intrinsic, llvm::ArrayRef<Expr> arguments = {});
/// Arguments are extended with zeros to 64 bits.
Expr emit(llvm::IRBuilderBase& builder, Service service, llvm::ArrayRef<Expr> arguments = {});
/// Ends the current block.
void emitTrap(llvm::IRBuilderBase& builder, Trap trap);

llvm::BasicBlock* newBlock(llvm::IRBuilderBase& builder);
/// What `body` emits runs only if `condition` holds. The body may end its block.
void emitIf(Expr condition, llvm::function_ref<void()> body);
/// Unlike two of those, it shows that one of the bodies runs.
void emitIfElse(Expr condition, llvm::function_ref<void()> body,
                llvm::function_ref<void()> otherwise);

}  // namespace anywarp::compiler
