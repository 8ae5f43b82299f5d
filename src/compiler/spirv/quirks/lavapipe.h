// Ways round faults of Mesa's software device.
#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// It makes a load whose address it knows to be uniform even where no lane is active, as in
/// `if (p != nullptr) x = *p`.
void hideUniformAddresses(llvm::Function& kernel);

/// With subgroups of 16 it crashes on a 64-bit number that it knows to be joined from two halves,
/// and it takes a bitwise operation apart into halves if either operand is a constant.
void hideJoinedHalves(llvm::Function& kernel);

/// It makes thousands of instructions of one matrix product, by tiles or by shuffles, and then
/// needs many minutes for an attention kernel. So in a kernel with over 128, each becomes a loop.
/// Returns whether it did, and then the driver must be told not to unroll them.
bool rollManyMatrixProducts(llvm::Module& module);

/// Some of its roundings to an integer are wrong, for doubles and with subgroups of 16. Nothing if
/// `rounding` is another intrinsic.
std::optional<Expr> roundByFloor(llvm::Intrinsic::ID rounding, Expr x);

}  // namespace anywarp::compiler::spirv
