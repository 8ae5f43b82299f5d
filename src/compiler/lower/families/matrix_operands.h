// The modifiers and operands that mma and wmma have in common.
#pragma once

#include "compiler/ir/matrix/product.h"
#include "compiler/lower/site.h"

namespace anywarp::compiler::lowering {

/// Takes .sync, .aligned and the shape, which must be one of `allowed`.
MatrixShape takeShape(Site& site, std::initializer_list<std::string_view> allowed);

/// Takes the four types, or with `halvesImplied` maybe only those of D and C, and what goes with
/// them.
MatrixProduct takeProduct(Site& site, MatrixShape shape, bool halvesImplied = false);

/// The registers that hold `count` elements.
Exprs readFragment(Site& site, size_t index, Format format, size_t count);

/// Given the registers of A and then of B, reads C from operand 3 and any metadata from operand 4,
/// and writes D to operand 0.
void lowerProduct(Site& site, const MatrixProduct& product, Exprs factors);

}  // namespace anywarp::compiler::lowering
