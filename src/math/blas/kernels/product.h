// The products that other operations' kernels are made of.
#pragma once

#include "math/blas/kernels/parameters.h"
#include "math/kernels/batch.h"

namespace anywarp::math {

/// D = alpha A B + beta D.
struct BatchProduct {
  Batch a;
  Batch b;
  Batch d;
  Scalar alpha = Scalar::of(d.type(), 1);
  Scalar beta = Scalar::of(d.type(), 0);
  bool conjugatesAlpha = false;
  ProductPart part = ProductPart::Whole;
  bool realDiagonal = false;
  /// Each member may have several products, whose matrices lie so many elements apart.
  ProductPieces pieces;
  ProductGathers gathers;  // that of B is for its transpose
  /// D is B. That takes a square A of at most kMostRowsInPlace.
  bool inPlace = false;

  static constexpr int64_t kMostRowsInPlace = 64;

  void launch(const Stream& stream) const;
};

void launchProduct(const Stream& stream, const Batch& a, const Batch& b, const Batch& d);
/// D -= share A B.
void subtractProduct(const Stream& stream, const Batch& a, const Batch& b, const Batch& d,
                     double share = 1);

}  // namespace anywarp::math
