#pragma once

#include <llvm/Pass.h>

#include <memory>

namespace anywarp::compiler::amdgpu {

/// A pair of accesses to the LDS reaches only 2 KiB from its base, so LLVM makes new bases as it
/// pairs them, when it has already hoisted all else. This takes those out of the innermost loops
/// that have MFMA, if the workgroup leaves each wave all the accumulator registers: a base that
/// finds no other register then costs one instruction, as it did. It needs machine code in SSA
/// form, and assumes nothing of the kernel.
std::unique_ptr<llvm::Pass> makeHoistLdsAddresses();

}  // namespace anywarp::compiler::amdgpu
