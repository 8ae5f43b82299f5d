#include "compiler/ir/pipeline.h"

#include <llvm/ADT/StringExtras.h>

#include <chrono>

#include "compiler/ir/verify.h"

namespace anywarp::compiler {
namespace {

bool lists(llvm::StringRef list, llvm::StringRef name) {
  return llvm::is_contained(llvm::split(list, ','), name);
}

}  // namespace

void Pipeline::run(std::string_view name, llvm::function_ref<void()> pass) const {
  const auto start = std::chrono::steady_clock::now();
  pass();
  if (lists(dump_, "times")) {
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    llvm::errs() << formatted("; {:<24}{:9.2f} ms {:8} instructions\n", name, time.count(),
                              module_.getInstructionCount());
  }
  if (dumps(name) || lists(dump_, "all")) {
    llvm::errs() << "; after " << name << "\n" << module_;
    verifyModule(module_, name);
  }
}

void Pipeline::optimize(std::string_view name, llvm::function_ref<void()> pass) const {
  if (enabled(name)) {
    run(name, pass);
  }
}

bool Pipeline::enabled(std::string_view optimization) const {
  return !lists(disabled_, optimization) && !lists(disabled_, "all");
}

bool Pipeline::dumps(std::string_view name) const { return lists(dump_, name); }

llvm::SmallVector<llvm::Function*> definedFunctions(llvm::Module& module) {
  llvm::SmallVector<llvm::Function*> functions;
  for (llvm::Function& function : module) {
    if (!function.isDeclaration()) {
      functions.push_back(&function);
    }
  }
  return functions;
}

}  // namespace anywarp::compiler
