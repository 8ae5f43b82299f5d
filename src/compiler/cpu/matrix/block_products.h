#pragma once

#include "compiler/cpu/target.h"
#include "compiler/ir/matrix/product.h"

namespace anywarp::compiler {

/// What each expanded product stands for, by the name of its function.
using ExpandedProducts = llvm::StringMap<MatrixProduct>;

/// `block-products`, for warp code that is not yet resumable. A product's portable function takes
/// some forty registers, and converts and shuffles both factors anew. Instead, each factor is laid
/// out on the stack once for all the products of a basic block that use it, and sums stay there
/// from one product to the next. It assumes nothing: the sums are the same, in the same order.
void multiplyInBlocks(llvm::Module& module, const ExpandedProducts& products, const Target& target);

}  // namespace anywarp::compiler
