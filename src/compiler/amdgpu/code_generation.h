#pragma once

#include <llvm/IR/LegacyPassManager.h>

namespace anywarp::compiler::amdgpu {

/// Takes LLVM's passes for code generation, and puts one of ours before its structurizer.
///
/// LLVM 22.1's structurizer hoists a free instruction that feeds a phi out of its arm of a branch,
/// and may then give its value to lanes of a third arm (llvm-project pull request 183792). Earlier
/// passes of LLVM's make such code too, so only one at that place can hide it all.
class CodeGeneration final : public llvm::legacy::PassManager {
 public:
  void add(llvm::Pass* pass) override;
  bool guardsStructurizer() const { return guardsStructurizer_; }

 private:
  bool guardsStructurizer_ = false;
};

}  // namespace anywarp::compiler::amdgpu
