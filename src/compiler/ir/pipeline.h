#pragma once

#include <string>
#include <string_view>

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Runs named passes over one module, with what a bisection needs: any optimization can be switched
/// off, and the IR printed after any pass.
class Pipeline {
 public:
  /// `disabled` and `dump` are lists of names, separated by commas. `dump` also takes "all", and
  /// "times" for the time that each pass takes.
  Pipeline(llvm::Module& module, std::string disabled, std::string dump)
      : module_(module), disabled_(std::move(disabled)), dump_(std::move(dump)) {}

  llvm::Module& module() const { return module_; }

  /// Runs a pass that the result depends on.
  void run(std::string_view name, llvm::function_ref<void()> pass) const;

  /// Runs a pass that only makes the result faster, unless it is switched off.
  void optimize(std::string_view name, llvm::function_ref<void()> pass) const;

  bool enabled(std::string_view optimization) const;
  bool dumps(std::string_view name) const;

 private:
  llvm::Module& module_;
  std::string disabled_;
  std::string dump_;
};

/// The functions that have a body, as a copy, so that a pass may add and remove functions.
llvm::SmallVector<llvm::Function*> definedFunctions(llvm::Module& module);

}  // namespace anywarp::compiler
