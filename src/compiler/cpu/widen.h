// Each of these writes the warp code for one kind of instruction, and defines its value.
#pragma once

#include "compiler/cpu/access_groups.h"
#include "compiler/cpu/warp_builder.h"

namespace anywarp::compiler {

void widenArithmetic(WarpBuilder& warp, llvm::Instruction& instruction);

void widenAccesses(WarpBuilder& warp, const AccessGroup& group);

/// atomicrmw and cmpxchg.
void widenAtomic(WarpBuilder& warp, llvm::Instruction& instruction);

/// `deviceSchedules`: the kernel has the form cpu::KernelForm::Warp.
void widenIntrinsic(WarpBuilder& warp, llvm::CallInst& call, Intrinsic intrinsic,
                    bool deviceSchedules);

/// The host's pointer for an address in a space, or for a vector of them.
llvm::Value* hostPointer(llvm::IRBuilderBase& ir, llvm::Value* address, unsigned space);

/// Loads or stores at any addresses: `displacement` past each lane's value of the thread IR integer
/// `root`. Returns the vector that a load gives.
llvm::Value* accessScattered(WarpBuilder& warp, llvm::Instruction& access, llvm::Value* root,
                             int64_t displacement);

/// Whether vector instructions can move the type to and from memory.
bool isVectorElement(const llvm::Type* type);

}  // namespace anywarp::compiler
