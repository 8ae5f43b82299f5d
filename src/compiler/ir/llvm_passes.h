#pragma once

#include "compiler/ir/llvm.h"

namespace llvm {
class TargetMachine;
}

namespace anywarp::compiler {

/// Call it before each compilation.
void setLlvmOptions();

/// For the parts of LLVM that only a global option reaches. A switch is 0 or 1.
void setLlvmOption(llvm::StringRef name, unsigned value);

/// Runs LLVM's function passes, spelled as for `opt -passes=`, on every function.
/// Without a `machine` they assume nothing about the target.
void runLlvmPasses(llvm::Module& module, llvm::StringRef passes,
                   llvm::TargetMachine* machine = nullptr);

void runLlvmPasses(llvm::Function& function, llvm::StringRef passes);

}  // namespace anywarp::compiler
