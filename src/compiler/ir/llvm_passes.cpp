#include "compiler/ir/llvm_passes.h"

#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/CommandLine.h>

#include "compiler/ir/pipeline.h"

namespace anywarp::compiler {
namespace {

void runOn(llvm::ArrayRef<llvm::Function*> targets, llvm::StringRef passes,
           llvm::TargetMachine* machine) {
  llvm::LoopAnalysisManager loops;
  llvm::FunctionAnalysisManager functions;
  llvm::CGSCCAnalysisManager components;
  llvm::ModuleAnalysisManager modules;

  // A kernel imports nothing, so no pass may introduce a library call.
  llvm::TargetLibraryInfoImpl library(targets.front()->getParent()->getTargetTriple());
  library.disableAllFunctions();
  functions.registerPass([&] { return llvm::TargetLibraryAnalysis(library); });

  llvm::PassBuilder builder(machine);
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  llvm::FunctionPassManager manager;
  if (llvm::Error error = builder.parsePassPipeline(manager, passes)) {
    throw InternalError(llvm::toString(std::move(error)));
  }
  for (llvm::Function* function : targets) {
    manager.run(*function, functions);
  }
}

}  // namespace

void setLlvmOptions() {
  constexpr std::array kOptions{
      "anywarp",
      // Sinking a sum to its use keeps all of its terms in registers until then.
      "-instcombine-code-sinking=false",
      "-disable-machine-sink",
  };
  // The linker resets LLVM's options each time it runs, so this is not done just once.
  llvm::cl::ResetAllOptionOccurrences();
  llvm::cl::ParseCommandLineOptions(kOptions.size(), kOptions.data());
}

void setLlvmOption(llvm::StringRef name, unsigned value) {
  llvm::cl::Option* option = llvm::cl::getRegisteredOptions().lookup(name);
  require(option != nullptr, "LLVM has the options that we set");
  option->reset();
  option->addOccurrence(0, name, std::to_string(value));
}

void runLlvmPasses(llvm::Module& module, llvm::StringRef passes, llvm::TargetMachine* machine) {
  runOn(definedFunctions(module), passes, machine);
}

void runLlvmPasses(llvm::Function& function, llvm::StringRef passes) {
  runOn(&function, passes, nullptr);
}

}  // namespace anywarp::compiler
