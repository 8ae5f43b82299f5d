// Checks of what each stage of the compiler promises the next.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// What must hold of every function.
struct Rule {
  std::string_view statement;
  /// The instruction that breaks it, or null.
  const llvm::Value* (*findBreach)(const llvm::Function&);
};

/// What the IR is like at some stage. Each is defined beside the pass that leads to it.
struct Form {
  std::string_view name;
  std::span<const Rule> rules;
};

/// The rules in thread_ir.h that show in an instruction.
extern const Form kThreadIr;

/// Addresses are computed as integers, and become pointers only to be used.
extern const Form kFlatAddresses;

/// Throws InternalError, with the offending instruction, if the module is not valid LLVM IR or is
/// not in each of the forms. `pass` names the one that made it.
void validate(const llvm::Module& module, std::string_view pass,
              llvm::ArrayRef<const Form*> forms = {});

/// For Rule::findBreach.
const llvm::Instruction* findInstruction(const llvm::Function& function,
                                         llvm::function_ref<bool(const llvm::Instruction&)> test);

/// The rule that no instruction passes `kOffends`.
template <bool (*kOffends)(const llvm::Instruction&)>
constexpr Rule forbid(std::string_view statement) {
  return {statement, [](const llvm::Function& function) -> const llvm::Value* {
            return findInstruction(function, kOffends);
          }};
}

/// A value as LLVM prints it, for messages.
std::string describe(const llvm::Value& value);

}  // namespace anywarp::compiler
