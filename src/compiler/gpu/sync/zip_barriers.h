#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Where both arms of a branch have as many barriers for all `threads`, it joins the arms at each
/// and parts them again after it. That spares such a kernel the funnel. Each thread passes the same
/// barriers as before. Needs normalized control flow, and keeps it.
void zipBarriers(llvm::Function& kernel, uint32_t threads);

}  // namespace anywarp::compiler
