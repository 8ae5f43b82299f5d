// The second stage of a reduction: from a band to two diagonals, by chasing bulges (Lang, 1993).
#pragma once

#include "math/kernels/batch.h"

namespace anywarp::math {

/// Takes the band of kBandWidth diagonals below that of `matrix`. It is of a Hermitian matrix
/// Q T Q', or all of a matrix Q B P'. T is real and tridiagonal, and B real and lower bidiagonal.
class BandReduction {
 public:
  struct Wanted {
    bool q = false;
    bool p = false;
  };

  BandReduction(const Stream& stream, const Batch& matrix, bool hermitian, Wanted wanted);

  Batch diagonal() const { return band().diagonal().realParts(); }
  Batch beside() const { return band().from(1, 0).diagonal().realParts(); }

  /// How many rows a matrix must have for the next two. Those beyond the order must be zero.
  static int64_t paddedRows(int64_t order);
  void applyQ(const Batch& c) const { apply(left_, c); }
  void applyConjugateOfP(const Batch& c) const { apply(right_, c); }

 private:
  Batch band() const;
  void apply(const Batch& reflectors, const Batch& c) const;

  Stream stream_;
  int64_t order_;
  TemporaryBatch storage_;
  TemporaryBatch left_;  // a column for each sweep, with its reflectors in their own rows
  TemporaryBatch right_;
};

}  // namespace anywarp::math
