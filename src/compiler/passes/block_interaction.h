#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Whether the results may depend on which blocks run first or together: the kernel has atomic or
/// volatile accesses outside shared memory, asks the device for anything but a texel, stores to
/// an address that comes from data, or changes one place from all blocks. Needs calls inlined.
bool blocksMayInteract(llvm::Function& kernel);

}  // namespace anywarp::compiler
