// Operations of thread IR that x86 does in fewer instructions than their portable bodies.
// Each gives its body's bits for every operand, or for .approx stays within the ISA's bounds. They
// assume that the processor rounds to nearest and masks its exceptions.
#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

struct X86Operation {
  const char* features;  // all must be present
  unsigned vectorBytes;
  /// Takes and gives one register's worth of lanes.
  std::function<llvm::Value*(llvm::IRBuilderBase&, llvm::ArrayRef<llvm::Value*>)> emit;
};

/// The ways to do an operation, best first.
llvm::ArrayRef<X86Operation> x86Operations(llvm::StringRef name);

}  // namespace anywarp::compiler
