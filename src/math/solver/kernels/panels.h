// The narrow parts of the factorizations. A panel has at most kLeafOrder columns, and its first
// element is at (origin, origin) in the whole matrix. `info` is only written where it is zero.
#pragma once

#include "math/kernels/batch.h"
#include "math/solver/kernels/parameters.h"

namespace anywarp::math {

/// Without an address for pivots, rows are not exchanged.
void factorLuPanel(const Stream& stream, const Batch& a, const Batch& pivots, const Batch& info,
                   int64_t origin);
void factorQrPanel(const Stream& stream, const Batch& a, const Batch& tau);
/// Of a square's lower triangle.
void factorCholeskyPanel(const Stream& stream, const Batch& a, const Batch& info, int64_t origin);

/// Exchanges the rows from `first` on, each with the one that its pivot names.
void exchangeByPivots(const Stream& stream, const Batch& a, int64_t first, const Batch& pivots,
                      bool backwards = false);
/// The place of the first one on the diagonal, counted from 1.
void reportZeros(const Stream& stream, const Batch& a, const Batch& info);
/// T, from V'V: see BlockReflector.
void launchBlockFactor(const Stream& stream, const Batch& products, const Batch& tau,
                       const Batch& t);

}  // namespace anywarp::math
