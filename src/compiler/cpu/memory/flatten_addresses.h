#pragma once

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {

/// Turns getelementptr, address-space casts and address-space tests into integer arithmetic. On the
/// CPU every space but Shared is the host's own, and a shared address is an offset from the
/// block's.
void flattenAddresses(llvm::Function& function);

}  // namespace anywarp::compiler
