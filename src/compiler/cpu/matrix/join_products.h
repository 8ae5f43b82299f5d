#pragma once

#include "compiler/cpu/matrix/block_products.h"

namespace anywarp::compiler {

/// `join-products`, for simplified thread IR: a chain of three products of TF32 that stands for one
/// of floats (see split_factors.h) becomes one operation on those floats. It has the same terms,
/// and assumes only what the ISA says, that the order and rounding of a sum are open. So the last
/// bits may change, and it comes before anything that differs between the codes of one kernel.
void joinSplitProducts(llvm::Module& module, ExpandedProducts& products);

}  // namespace anywarp::compiler
