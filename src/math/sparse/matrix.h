#pragma once

#include "math/operands.h"

namespace anywarp::math {

/// Its sides count elements, also where it is made of blocks.
struct SparseMatrix {
  enum class Format { Csr, Csc, Coo, Bsr, BlockedEll, SlicedEll };

  Format format = Format::Csr;
  int64_t rows = 0;
  int64_t columns = 0;
  Vector starts;  // of the rows, columns or slices. In COO it is each entry's row.
  Vector indices;
  Vector values;  // empty where only the pattern matters
  int64_t base = 0;
  int64_t blockRows = 1;  // or the height of a slice
  int64_t blockColumns = 1;
  bool blocksByRows = true;
  int64_t count = 1;
  std::array<int64_t, 3> strides{};  // of the three vectors, in a batch

  SparseMatrix member(int64_t index) const {
    SparseMatrix result = *this;
    const std::array vectors{&result.starts, &result.indices, &result.values};
    for (size_t which = 0; count > 1 && which < vectors.size(); ++which) {
      vectors[which]->data = vectors[which]->address(index * strides[which]);
    }
    return result;
  }

  SparseMatrix pattern() const {
    SparseMatrix result = *this;
    result.values.size = 0;
    return result;
  }
};

struct SparseOperand {
  SparseMatrix matrix;
  Transpose op = Transpose::No;

  int64_t rows() const { return swapsAxes(op) ? matrix.columns : matrix.rows; }
  int64_t columns() const { return swapsAxes(op) ? matrix.rows : matrix.columns; }
};

struct SparseVector {
  int64_t size = 0;
  Vector indices;
  Vector values;
  int64_t base = 0;
};

}  // namespace anywarp::math
