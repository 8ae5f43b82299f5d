// `runs`: a stride or a divisor that is known only at run time hides that lanes mostly access a run
// of neighbouring elements, or all the same one. So that is tested, where it seems possible. It
// assumes nothing that it does not test.
#pragma once

#include "compiler/cpu/vectorize/widen.h"

namespace anywarp::compiler {

/// Whether the lane's index reaches the address, other than through a table.
bool mayFollowLanes(const LaneAnalysis& analysis, const llvm::Value* address);

/// `scattered` writes the access for any addresses.
llvm::Value* loadRunOr(WarpBuilder& warp, llvm::Type* element, const LanePlace& place,
                       llvm::function_ref<llvm::Value*()> scattered);
void storeRunOr(WarpBuilder& warp, llvm::Value* stored, const LanePlace& place,
                llvm::function_ref<void()> scattered);

}  // namespace anywarp::compiler
