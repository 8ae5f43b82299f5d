#include "compiler/ir/llvm_passes.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Passes/PassBuilder.h>

namespace anywarp::compiler {

void runLlvmPasses(llvm::Module& module, llvm::StringRef passes, llvm::TargetMachine* machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;

  // A kernel imports nothing, so no pass may introduce a library call.
  llvm::TargetLibraryInfoImpl library(module.getTargetTriple());
  library.disableAllFunctions();
  functions.registerPass([&] { return llvm::TargetLibraryAnalysis(library); });

  llvm::PassBuilder builder(machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  llvm::ModulePassManager manager;
  if (llvm::Error error = builder.parsePassPipeline(manager, ("function(" + passes + ")").str())) {
    throw InternalError(llvm::toString(std::move(error)));
  }
  manager.run(module, modules);
}

}  // namespace anywarp::compiler
