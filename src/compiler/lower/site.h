#pragma once

#include "compiler/ir/numeric/formats.h"
#include "compiler/lower/function_scope.h"
#include "compiler/lower/modifiers.h"

namespace anywarp::compiler::lowering {

using ptx::Operand;
using ptx::StateSpace;
using ptx::Type;

/// The unsigned type of 8, 16, 32 or 64 bits.
Type unsignedType(unsigned width);

/// Of a floating-point type that is not packed, or of a matrix's elements.
Format formatOf(Type type);

/// One instruction while it is lowered: its modifiers, and its operands as values. Like a modifier,
/// an operand that is never asked for is an error.
///
/// .f16, .f32 and .f64 values are floating point; those of any other type are integers. A register
/// may be wider than the type (ISA 9.4.1). Lowering reads all sources before it writes.
class Site : public Modifiers {
 public:
  Site(FunctionScope& function, const ptx::Instruction& instruction);

  FunctionScope& function() { return function_; }
  llvm::IRBuilderBase& builder() { return function_.builder(); }
  Expr constant(uint64_t value, unsigned width = 32) { return integer(builder(), width, value); }
  llvm::Type* llvmType(Type type);

  size_t operandCount() const { return instruction().operands.size(); }
  const Operand& operand(size_t index);

  Expr read(size_t index, Type type) { return read(operand(index), type); }
  Expr read(const Operand& source, Type type);
  /// The halves of a packed type, or else the one value.
  Exprs readElements(size_t index, Type type);
  /// A list in braces, or a vector register. With a `length` of 1, also a scalar.
  Exprs readVector(const Operand& source, Type type, size_t length);
  /// How many scalars the operand has.
  size_t lengthOf(const Operand& operand);
  bool isPredicate(const Operand& operand);
  uint64_t immediate(size_t index);

  void write(size_t index, Expr value, bool isSigned = false) {
    write(operand(index), value, isSigned);
  }
  void write(const Operand& destination, Expr value, bool isSigned = false);
  void writeVector(const Operand& destination, llvm::ArrayRef<Expr> values, bool isSigned = false);
  /// Writes `a|b`, or only `a` if that is all that the operand has.
  void writePair(size_t index, Expr first, llvm::function_ref<Expr()> second);
  void write(Cell& cell, Expr value);

  /// An operand in brackets.
  Address address(size_t index, StateSpace space);
  /// The same for what stands in the brackets.
  Address addressIn(const Operand& inner, StateSpace space);
  /// The same for what can only be in shared memory. Takes the state space.
  Address sharedAddress(size_t index);
  /// Notes that an access is the part at `offset` of one of `bytes`, which must be aligned.
  void markElement(llvm::Value* access, uint32_t bytes, uint32_t offset);
  /// Notes that an access is atomic only because it is volatile.
  void markVolatile(llvm::Instruction& access);
  /// A variable's name with its offset, or nothing for any other operand.
  std::optional<Address> addressOfVariable(const Operand& name);
  /// An address as the program sees it, of that width.
  Expr numberOf(const Address& address, unsigned width);
  /// The address that a number from the program stands for.
  Address addressAt(Expr number, int64_t offset, StateSpace space);
  /// An integer register or constant, at its own width.
  Expr readAddressValue(const Operand& source);

  /// What a plain name stands for, if it is a T. `what` names a T for the user.
  template <typename T>
  T expectBinding(std::string_view name, std::string_view what) {
    const Binding binding = resolve(name);
    if (!std::holds_alternative<T>(binding)) {
      invalid(formatted("{} is not {}", name, what));
    }
    return std::get<T>(binding);
  }
  Binding resolve(std::string_view name);

  /// The predicate that guards the instruction, if any.
  std::optional<Expr> guard();
  /// From now on, a write leaves its register as it is unless `condition` holds.
  void guardWrites(Expr condition) { writeGuard_ = condition; }

  void finish() const;

 private:
  /// Empty if the operand is no register.
  llvm::MutableArrayRef<Cell> cellsOf(const Operand& operand);
  void checkAddressWidth(Space space, unsigned width);
  Expr readName(const Operand& source, Type type);
  Expr fitted(Expr value, Type type, std::string_view name);
  void writeWidened(Cell& cell, Expr value, bool isSigned, std::string_view name);

  FunctionScope& function_;
  std::optional<Expr> writeGuard_;
  uint64_t operandsUsed_ = 0;
};

}  // namespace anywarp::compiler::lowering
