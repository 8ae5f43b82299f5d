#include "compiler/ir/pipeline.h"

#include <llvm/ADT/StringExtras.h>

#include <chrono>

namespace anywarp::compiler {
namespace {

bool lists(llvm::StringRef list, llvm::StringRef name) {
  return llvm::is_contained(llvm::split(list, ','), name);
}

}  // namespace

void Pipeline::run(PassName name, Pass pass) const {
  const auto start = std::chrono::steady_clock::now();
  pass();
  if (lists(options_.dump, "times")) {
    const std::chrono::duration<double, std::milli> time = std::chrono::steady_clock::now() - start;
    llvm::errs() << formatted("; {:<24}{:9.2f} ms {:8} instructions\n", name.text(), time.count(),
                              module_.getInstructionCount());
  }
  const bool dumps = lists(options_.dump, name.text()) || lists(options_.dump, "all");
  if (dumps) {
    llvm::errs() << "; after " << name.text() << "\n" << module_;
  }
  if (dumps || options_.validate) {
    validate(module_, name.text(), forms_);
  }
}

void Pipeline::runOnEach(PassName name, FunctionPass pass) const {
  run(name, [&] {
    for (llvm::Function* function : definedFunctions(module_)) {
      pass(*function);
    }
  });
}

void Pipeline::optimize(OptionalPassName name, Pass pass) const {
  if (enabled(name.optimization)) {
    run(name.pass, pass);
  }
}

void Pipeline::optimizeEach(OptionalPassName name, FunctionPass pass) const {
  if (enabled(name.optimization)) {
    runOnEach(name.pass, pass);
  }
}

bool Pipeline::enabled(OptimizationName optimization) const {
  return !lists(options_.disabled, optimization.text()) && !lists(options_.disabled, "all");
}

bool Pipeline::dumpsAssembly() const { return lists(options_.dump, "assembly"); }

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
