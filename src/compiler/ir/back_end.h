// What a back end is given, and what it offers.
#pragma once

#include <array>
#include <span>

#include "compiler/ir/pipeline.h"
#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// One kernel to compile.
struct Job {
  std::string_view options;  // the back end's own, encoded
  PassOptions passes;
  /// Gives the kernel as thread IR, anew at each call.
  llvm::function_ref<ThreadModule(llvm::LLVMContext&, Scrutiny)> lower;
  /// A back end is free to give final code all the same.
  Drafting drafting = Drafting::Never;
  /// It is free to assume less, or nothing.
  KnownLaunch known;
};

/// What a pass has to go on when it runs alone.
struct LoneRun {
  const Pipeline& pipeline;
  llvm::Function& kernel;
  std::array<uint32_t, 3> block;
  llvm::raw_ostream& out;
};

/// A pass as `anywarp-compile --pass` runs it. It takes its input as it comes, so the file must be
/// in the form that the pass needs. An analysis writes what it finds to LoneRun::out.
struct LonePass {
  std::string_view name;
  void (*run)(const LoneRun&);
};

template <auto kPass>
void onKernel(const LoneRun& run) {
  kPass(run.kernel);
}

template <auto kPass>
void onEachFunction(const LoneRun& run) {
  for (llvm::Function* function : definedFunctions(run.pipeline.module())) {
    kPass(*function);
  }
}

/// A row of the table in compiler/compile.cpp.
struct BackEnd {
  std::string_view name;  // CompileTarget::backend
  /// Throws Error, saying why, if the kernel cannot run on the target.
  CompiledKernel (*compile)(const Job&);
  std::span<const LonePass> (*lonePasses)();
};

}  // namespace anywarp::compiler
