#pragma once

#include "compiler/ir/expression.h"

namespace anywarp::compiler {

/// The values of an integer type of at most 64 bits.
struct IntegerRange {
  unsigned width;
  bool isSigned;

  int64_t least() const { return isSigned ? llvm::minIntN(width) : 0; }
  uint64_t greatest() const { return isSigned ? llvm::maxIntN(width) : llvm::maxUIntN(width); }

  /// The nearest value in the range, at `value`'s own width.
  Expr clamp(Expr value, bool valueIsSigned) const {
    const IntegerRange source{value.width(), valueIsSigned};
    if (source.least() < least()) {
      value = maximum(value, least(), true);
    }
    return source.greatest() > greatest() ? minimum(value, greatest(), valueIsSigned) : value;
  }
};

}  // namespace anywarp::compiler
