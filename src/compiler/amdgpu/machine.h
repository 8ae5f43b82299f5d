// LLVM's AMDGPU target, and lld.
#pragma once

#include <llvm/Target/TargetMachine.h>

#include "compiler/amdgpu/waves.h"
#include "compiler/ir/pipeline.h"

namespace anywarp::compiler::amdgpu {

class Machine {
 public:
  explicit Machine(const Target& target);

  /// Gives the module the target's data layout, in which private pointers have 32 bits.
  void adopt(llvm::Module& module) const;
  /// Tells the target the workgroup's size, and which inputs no function reads.
  void describe(llvm::Module& module, const Waves& waves) const;
  /// Leaves each path as it is, as threads meet where paths do.
  void optimize(llvm::Module& module) const;
  /// Where the target has packed floats, which run at twice the rate, joins operations that are
  /// alike and do not depend on each other. It changes no result, and no branch.
  void pairFloats(llvm::Module& module) const;
  /// The target tries too, but by then cannot see that addresses in the LDS are neighbours.
  void mergeAccesses(llvm::Module& module) const;
  /// Throws Refusal if the kernel needs more of something than the target has.
  std::string emitCodeObject(const Pipeline& pipeline) const;

 private:
  std::string generate(const Pipeline& pipeline, llvm::Module& module,
                       llvm::CodeGenFileType type) const;

  const Target& target_;
  std::unique_ptr<llvm::TargetMachine> machine_;
};

}  // namespace anywarp::compiler::amdgpu
