// How the passes of this folder reach LLVM's AMDGPU target.
#pragma once

#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "compiler/gpu/gpu_ir.h"
#include "protocol/amd/abi.h"

namespace anywarp::compiler::amdgpu {

using amd::Target;
namespace id = llvm::Intrinsic;

/// Calls an intrinsic, whose overloaded types follow from its result and its operands.
inline Expr native(llvm::IRBuilderBase& ir, id::ID intrinsic, llvm::Type* result,
                   llvm::ArrayRef<Expr> operands = {}) {
  return {ir, ir.CreateIntrinsic(result, intrinsic, valuesOf(operands))};
}

/// The same for one whose result has the type of its first operand.
inline Expr native(id::ID intrinsic, llvm::ArrayRef<Expr> operands) {
  return native(operands.front().builder(), intrinsic, operands.front().type(), operands);
}

}  // namespace anywarp::compiler::amdgpu
