// Loads, stores and atomic operations whose addresses are computed as integers.
#pragma once

#include "compiler/ir/expression.h"

namespace anywarp::compiler {

/// A pointer as an integer.
Expr addressOf(llvm::IRBuilderBase& ir, llvm::Value* pointer);
llvm::Value* pointerTo(Expr address, unsigned space);
llvm::Use& pointerUse(llvm::Instruction& access);
bool isAccess(const llvm::Instruction& instruction);
unsigned accessedSpace(const llvm::Instruction& access);
llvm::Type* accessedType(const llvm::Instruction& access);
/// Splits off the constant terms of a sum.
std::pair<llvm::Value*, int64_t> splitOffset(llvm::Value* address);

/// Naturally aligned.
Expr load(Expr address, unsigned space, unsigned width = 32);
void store(Expr address, unsigned space, Expr value);
/// `value >> bits` for a multiple of 2^bits. Drivers shift an index back, and can only merge
/// accesses and fold their offsets if they see that the two shifts cancel.
Expr divideExactly(Expr value, unsigned bits, unsigned depth = 0);

}  // namespace anywarp::compiler
