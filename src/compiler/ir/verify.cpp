#include "compiler/ir/verify.h"

#include <llvm/IR/Verifier.h>

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {
namespace {

bool isThreadType(const llvm::Type* type) {
  if (type->isStructTy()) {
    return llvm::all_of(type->subtypes(), isThreadType);
  }
  return !type->isVectorTy() && !type->isArrayTy() && !type->isBFloatTy();
}

/// The rule that the instruction breaks, or null.
const char* brokenRule(const llvm::Instruction& instruction) {
  if (!isThreadType(instruction.getType())) {
    return "every value is a scalar";
  }
  if (instruction.getOpcode() == llvm::Instruction::FRem ||
      llvm::isa<llvm::MemIntrinsic>(instruction)) {
    return "nothing needs a library call";
  }
  if (const auto* local = llvm::dyn_cast<llvm::AllocaInst>(&instruction)) {
    return local->isStaticAlloca() ? nullptr : "locals are allocated in the entry block";
  }
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    const llvm::Function* callee = call->getCalledFunction();
    if (callee == nullptr) {
      return "calls are direct";
    }
    if (callee->isDeclaration() && !callee->isIntrinsic() && !intrinsicOf(*call) &&
        !callee->getName().starts_with(kOperationPrefix)) {
      return "every callee is defined";
    }
  }
  return nullptr;
}

}  // namespace

void verifyModule(const llvm::Module& module, std::string_view stage) {
  std::string problems;
  llvm::raw_string_ostream stream(problems);
  if (llvm::verifyModule(module, &stream)) {
    throw InternalError(formatted("invalid IR after {}: {}", stage, problems.substr(0, 1000)));
  }
}

void verifyThreadIr(const llvm::Module& module, std::string_view stage) {
  verifyModule(module, stage);
  require(module.global_empty(), "thread IR has no global variables");
  for (const llvm::Function& function : module) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (const char* rule = brokenRule(instruction)) {
        throw InternalError(formatted("after {}, '{}' breaks the rule of thread IR that {}", stage,
                                      describe(instruction), rule));
      }
    }
  }
}

std::string describe(const llvm::Value& value) {
  std::string text;
  llvm::raw_string_ostream(text) << value;
  return llvm::StringRef(text).trim().str();
}

}  // namespace anywarp::compiler
