#pragma once

#include "compiler/cpu/vectorize/widen.h"

namespace anywarp::compiler {

/// `columns`: where every fourth lane reads the next word, as in a fragment of a matrix that lies
/// the other way in memory, four runs are loaded and interleaved. It reads nothing else, and tests
/// that all lanes are active. Returns null unless the address's shape proves the pattern.
llvm::Value* loadByColumns(WarpBuilder& warp, llvm::Type* element, const LanePlace& place);

}  // namespace anywarp::compiler
