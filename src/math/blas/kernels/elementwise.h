#pragma once

#include "math/blas/kernels/parameters.h"
#include "math/kernels/batch.h"

namespace anywarp::math {

/// Fills each part of `to` in its own way. `from` may have a narrower type.
void arrange(const Stream& stream, const Batch& from, const Batch& to, const Arrangement& parts);

inline void copyBatch(const Stream& stream, const Batch& from, const Batch& to) {
  arrange(stream, from, to, {Fill::Copy, Fill::Copy, Fill::Copy});
}
/// Integers too, of 32 bits. A batch without an address is left out.
void clearBatch(const Stream& stream, Batch to);
inline void makeIdentity(const Stream& stream, const Batch& to) {
  arrange(stream, {}, to, {Fill::Zero, Fill::One, Fill::Zero});
}
/// A factor of zero gives zeros, whatever was there.
void scaleBatch(const Stream& stream, const Scalar& factor, const Batch& batch);

}  // namespace anywarp::math
