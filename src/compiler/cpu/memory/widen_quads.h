#pragma once

#include "compiler/cpu/vectorize/widen.h"

namespace anywarp::compiler {

/// `quads`: the fragments of matrices have four neighbouring words in each four lanes, which is too
/// few lanes for a shape, but still one load instead of four. Returns null unless the addresses
/// seem to be so. Whether they are, and whether all lanes are active, is tested as it runs.
llvm::Value* loadByQuads(WarpBuilder& warp, llvm::Type* element, const LanePlace& place);

}  // namespace anywarp::compiler
