#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// A vector, or a struct of them.
bool isWide(const llvm::Type* type);
/// Whether it takes or gives such a value.
bool handlesVectors(const llvm::Instruction& instruction);

/// Vector instructions that one call does. Only the last has a result outside.
struct VectorStep {
  llvm::SmallSetVector<llvm::Instruction*, 4> instructions;  // operands come first

  llvm::Instruction& last() const { return *instructions.back(); }
  bool computes(llvm::Value* value) const {
    auto* instruction = llvm::dyn_cast<llvm::Instruction>(value);
    return instruction != nullptr && instructions.contains(instruction);
  }
};

/// Covers all that handles vectors, but for phis and returns. A step runs where its last
/// instruction stands. What costs less than a call, such as a splat, is in each step that uses it.
std::vector<VectorStep> findVectorSteps(llvm::Function& function);

}  // namespace anywarp::compiler
