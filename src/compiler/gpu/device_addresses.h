#pragma once

#include "compiler/gpu/gpu_ir.h"
#include "compiler/gpu/provenance.h"

namespace anywarp::compiler {

/// Turns the program's addresses of global memory into the device's: see gpu::LaunchHeader.
/// It needs flattened pointers, and accesses that are naturally aligned or fault.
class DeviceAddresses {
 public:
  /// With `scattered`, the window's granules need not be neighbours on the device.
  DeviceAddresses(llvm::Function& kernel, bool scattered);

  /// `address` is that of `access`, and `sources` is its Provenance.
  Expr of(const llvm::Instruction& access, Expr address, unsigned sources);

 private:
  void findSumsOfLaunchWords(llvm::Function& kernel);
  void findVectorStarts(llvm::BasicBlock& block);
  /// The constant that is added to an access's base before it is translated.
  int64_t translatedOffset(const llvm::Instruction& access, int64_t offset) const;
  llvm::Value* biased(llvm::Value* value, llvm::Instruction* user);
  llvm::Value* biasedTwinOf(llvm::Instruction& sum);

  bool scattered_;
  llvm::DenseSet<const llvm::Value*> sumsOfLaunchWords_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> twins_;
  llvm::DenseMap<const llvm::Instruction*, int64_t> vectorStarts_;
};

}  // namespace anywarp::compiler
