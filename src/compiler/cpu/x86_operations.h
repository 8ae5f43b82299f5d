// Operations of thread IR that x86 does in fewer instructions than their portable bodies.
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
