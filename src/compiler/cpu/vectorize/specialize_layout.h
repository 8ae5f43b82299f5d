#pragma once

#include "compiler/ir/thread_ir.h"
#include "protocol/cpu_abi.h"

namespace anywarp::compiler {

/// Computes ThreadIndex from Warp and Lane, in the form that shows the analyses how the layout's
/// threads lie in a warp, and gives the indices and sizes their ranges.
void specializeLayout(llvm::Function& function, const cpu::WarpLayout& layout);

}  // namespace anywarp::compiler
