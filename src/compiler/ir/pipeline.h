#pragma once

#include <algorithm>
#include <string_view>

#include "compiler/ir/validate.h"
#include "protocol/compilation.h"
#include "support/pass_names.h"

namespace anywarp::compiler {

/// A string that only compiles if it is in one of the lists of support/pass_names.h.
template <const auto& kList>
class ListedName {
 public:
  consteval ListedName(const char* text)
      : text_(*std::ranges::find(kList, std::string_view(text))) {}

  std::string_view text() const { return text_; }

 private:
  std::string_view text_;
};

using PassName = ListedName<kPasses>;
using OptimizationName = ListedName<kOptimizations>;

/// An optimization that is a pass of its own.
struct OptionalPassName {
  consteval OptionalPassName(const char* text) : pass(text), optimization(text) {}

  PassName pass;
  OptimizationName optimization;
};

/// Runs named passes over one module, with what a bisection needs: any optimization can be switched
/// off, and the IR printed or validated after each pass.
class Pipeline {
 public:
  using Pass = llvm::function_ref<void()>;
  using FunctionPass = llvm::function_ref<void(llvm::Function&)>;

  Pipeline(llvm::Module& module, PassOptions options)
      : module_(module), options_(std::move(options)) {}

  llvm::Module& module() const { return module_; }

  /// Runs a pass that the result depends on.
  void run(PassName name, Pass pass) const;
  void runOnEach(PassName name, FunctionPass pass) const;

  /// Runs a pass that only makes the result faster, unless it is switched off.
  void optimize(OptionalPassName name, Pass pass) const;
  void optimizeEach(OptionalPassName name, FunctionPass pass) const;

  bool enabled(OptimizationName optimization) const;
  bool dumpsAssembly() const;

  /// The next pass must leave the module in this form, and so must all until it is abandoned.
  void expect(const Form& form) { forms_.push_back(&form); }
  void abandon(const Form& form) { llvm::erase(forms_, &form); }

 private:
  llvm::Module& module_;
  PassOptions options_;
  llvm::SmallVector<const Form*> forms_;
};

/// The functions that have a body, as a copy, so that a pass may add and remove functions.
llvm::SmallVector<llvm::Function*> definedFunctions(llvm::Module& module);

}  // namespace anywarp::compiler
