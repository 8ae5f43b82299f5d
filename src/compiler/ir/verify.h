#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Throws InternalError if the module is not valid LLVM IR. `stage` names the pass that made it.
void verifyModule(const llvm::Module& module, std::string_view stage);

/// The same, and also checks the rules in thread_ir.h that show in an instruction's form.
void verifyThreadIr(const llvm::Module& module, std::string_view stage);

/// A value as LLVM prints it, for messages.
std::string describe(const llvm::Value& value);

}  // namespace anywarp::compiler
