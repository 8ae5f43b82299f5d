// `copies`: where each lane only moves a record between global and shared memory, as cp.async does,
// it goes in one piece, and is never turned into a vector for each field.
//
// Its loads then run with its stores. That assumes only that the two spaces do not overlap.
#pragma once

#include "compiler/cpu/vectorize/widen.h"

namespace anywarp::compiler {

/// For each of a block's groups that stores what another loaded, and is best done so: that other.
using CopySources = llvm::DenseMap<const AccessGroup*, const AccessGroup*>;

CopySources findCopies(llvm::ArrayRef<AccessGroup> groups);

void widenCopy(WarpBuilder& warp, const AccessGroup& loads, const AccessGroup& stores);

}  // namespace anywarp::compiler
