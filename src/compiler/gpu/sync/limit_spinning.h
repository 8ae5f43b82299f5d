#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// For how many rounds a thread may spin.
enum class Patience : uint8_t {
  Short,  // where memory is slow
  Long,
  Endless,  // where it can wait for other streams and for the host
};

/// Makes a thread that spins for very long, or after a fault, give up: a GPU does not promise that
/// what it waits for ever runs. Returns whether any waits on memory that other blocks can write.
/// Needs normalized control flow, and breaks it.
bool limitSpinning(llvm::Function& kernel, Patience patience);

}  // namespace anywarp::compiler
