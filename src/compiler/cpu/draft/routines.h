#pragma once

#include <map>

#include "compiler/cpu/draft/vector_steps.h"

namespace anywarp::compiler {

/// The functions that do steps. Steps that differ only in their inputs share one.
class Routines {
 public:
  explicit Routines(llvm::Module& module) : module_(module) {}

  /// It takes the inputs, those that are wide by their address. If its result is wide, it takes the
  /// address for that last.
  struct Call {
    llvm::Function* routine;
    llvm::SmallVector<llvm::Value*> inputs;
  };

  Call callFor(const VectorStep& step);
  /// It takes the address of the source, and then that of the copy.
  llvm::Function* copier(llvm::Type* type);

  static llvm::Align alignmentOf(const llvm::Module& module, llvm::Type* type);

 private:
  /// The first instruction that did the same as this one.
  const llvm::Instruction* modelOf(const llvm::Instruction& instruction);
  llvm::Function* define(const VectorStep& step, llvm::ArrayRef<llvm::Value*> inputs);
  llvm::Function* declare(llvm::Type* result, llvm::ArrayRef<llvm::Type*> parameters);

  llvm::Module& module_;
  std::map<size_t, llvm::SmallVector<llvm::unique_value, 1>> modelsByHash_;
  std::map<std::vector<uintptr_t>, llvm::Function*> routines_;
  llvm::DenseMap<llvm::Type*, llvm::Function*> copiers_;
};

}  // namespace anywarp::compiler
