#pragma once

#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {

/// Where a 64-bit value may have come from, if it is used as an address. Needs flattened pointers.
class Provenance {
 public:
  /// A set of these.
  enum Source : unsigned {
    kPlain = 1,  // parameters, variables and numbers too small to be addresses
    kShared = 2,
    kLocal = 4,
    kLoaded = 8,   // read from memory whole: any address, or a number
    kOpaque = 16,  // made in a way that hides what it is
  };
  static constexpr unsigned kUnknown = kLoaded | kOpaque;

  explicit Provenance(llvm::Function& kernel);

  /// Values made since the analysis are opaque.
  unsigned of(const llvm::Value* value) const;

 private:
  unsigned derive(const llvm::Instruction& instruction) const;

  llvm::DenseMap<const llvm::Value*, unsigned> sources_;
};

}  // namespace anywarp::compiler
