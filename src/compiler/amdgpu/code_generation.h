#pragma once

#include <llvm/IR/LegacyPassManager.h>

namespace anywarp::compiler::amdgpu {

/// Takes LLVM's passes for code generation, and puts some of ours among them.
///
/// LLVM 22.1's structurizer hoists a free instruction that feeds a phi out of its arm of a branch,
/// and may then give its value to lanes of a third arm (llvm-project pull request 183792). Earlier
/// passes of LLVM's make such code too, so only one at that place can hide it all.
///
/// It also spills scalar registers to the lanes of a vector one, whose life it may start inside a
/// loop. What one round has spilled is then lost to the next (pull request 186348). So is a lane
/// at times when that register is spilled in its turn, and so each must have a register of its own.
class CodeGeneration final : public llvm::legacy::PassManager {
 public:
  /// LLVM must be told to set so many aside. A function that needs more is an error.
  static constexpr unsigned kMostSpillRegisters = 96;

  /// Optimizations that must run here, as earlier passes of LLVM's would undo them.
  struct Wishes {
    bool sinksOffsets;
    bool hoistsBases;
  };

  explicit CodeGeneration(Wishes wishes) : wishes_(wishes) {}

  void add(llvm::Pass* pass) override;
  bool hasBothGuards() const { return guardsStructurizer_ && guardsSpills_; }

 private:
  Wishes wishes_;
  bool guardsStructurizer_ = false;
  bool guardsSpills_ = false;
};

}  // namespace anywarp::compiler::amdgpu
