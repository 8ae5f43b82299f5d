#pragma once

#include "compiler/cpu/target.h"
#include "compiler/ir/matrix/product.h"

namespace anywarp::compiler {

/// What each expanded product stands for, by the name of its function.
using ExpandedProducts = llvm::StringMap<MatrixProduct>;

/// Before inlining, which would take the only product of a kernel out of multiplyInBlocks()' sight.
void keepBlockProducts(llvm::Module& module, const ExpandedProducts& products,
                       const Target& target);

/// `block-products`, for warp code that is not yet resumable. A product's portable function takes
/// some forty registers, and converts and shuffles both factors anew. Instead, each factor is laid
/// out on the stack once for all the products of a basic block that use it, and sums stay in
/// their homes (homes.h). It assumes nothing: the sums are the same, in the same order.
///
/// `small-products`, with `seeksSmall`: where all of A's bytes lie within 15 of zero, as quantized
/// weights do, sums are taken in 16 bits, twice as many at once. Each A is tested as it is laid
/// out.
///
/// Returns how much of the warp's frame is used then.
uint32_t multiplyInBlocks(llvm::Module& module, const ExpandedProducts& products,
                          const Target& target, bool seeksSmall, uint32_t usedFrameBytes);

}  // namespace anywarp::compiler
