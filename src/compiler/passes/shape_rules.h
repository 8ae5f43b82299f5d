#pragma once

#include "compiler/ir/thread_ir.h"
#include "compiler/passes/shape.h"

namespace anywarp::compiler {

/// An instruction's shape, and how to compute its bases from those of its operands.
struct ShapeRule {
  Shape result;
  /// A group's base is `opcode` applied to the bases of these views of the operands. If there are
  /// none, the result is varying, or constant, or the instruction itself on uniform operands.
  llvm::SmallVector<Shape, 0> views;
  unsigned opcode = 0;
};

/// Whether the instruction computes its result from its operands and does nothing else.
bool isArithmetic(const llvm::Instruction& instruction);

/// The operands of an arithmetic instruction, without a call's callee.
llvm::User::const_op_range arithmeticOperands(const llvm::Instruction& instruction);

/// The width of an integer or a pointer of at most 64 bits. 0 for any other type, whose values
/// are either uniform or varying.
unsigned shapeBits(const llvm::Type* type);

ShapeRule shapeRuleFor(const llvm::Instruction& instruction, llvm::ArrayRef<const Shape*> operands);

}  // namespace anywarp::compiler
