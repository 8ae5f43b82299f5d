#pragma once

#include <memory>
#include <string>

#include "compiler/ir/llvm.h"

namespace llvm {
class TargetMachine;
}

namespace anywarp::compiler {

/// What the CPU back end needs to know of a processor. All else in it writes generic vectors.
class Target {
 public:
  virtual ~Target() = default;

  virtual llvm::TargetMachine& machine() const = 0;
  virtual unsigned vectorBytes() const = 0;
  virtual bool hasMaskRegisters() const = 0;
  /// Whether one instruction picks any elements out of two registers.
  virtual bool hasTwoSourcePermute() const = 0;
  virtual bool hasMaskedAccess(unsigned elementBytes) const = 0;
  virtual bool hasScatter() const = 0;
  /// For calls that pass many vectors of numbers, as those of `mma` do.
  virtual llvm::CallingConv::ID warpCallingConvention() const = 0;

  /// Each lane of a <32 x i32> gets the value of the lane that `lanes` names.
  virtual llvm::Value* permute(llvm::IRBuilderBase& ir, llvm::Value* values,
                               llvm::Value* lanes) const = 0;

  /// `operation` is the name of a function of thread IR, after kOperationPrefix.
  virtual bool hasNative(llvm::StringRef operation) const = 0;
  /// Operands and result have 32 lanes.
  virtual llvm::Value* emitNative(llvm::IRBuilderBase& ir, llvm::StringRef operation,
                                  llvm::ArrayRef<llvm::Value*> operands) const = 0;
};

/// `processor` is "native" or one of LLVM's names. Throws Error if it is unknown or too old.
std::unique_ptr<Target> makeTarget(const std::string& processor);

}  // namespace anywarp::compiler
