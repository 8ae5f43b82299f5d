// A matrix seen through a transposition. One that is stored by rows is seen through Transpose::Yes.
#pragma once

#include "math/operands.h"

namespace anywarp::math {

struct Operand {
  Matrices matrices;
  Transpose op = Transpose::No;

  Type type() const { return matrices.first.type; }
  int64_t rows() const { return swapsAxes(op) ? matrices.first.columns : matrices.first.rows; }
  int64_t columns() const { return swapsAxes(op) ? matrices.first.rows : matrices.first.columns; }
};

/// Its parts are not conjugated: that is left to whoever reads them.
struct View {
  HostMatrix stored;
  Transpose op = Transpose::No;

  int64_t rows() const { return swapsAxes(op) ? stored.columns : stored.rows; }
  int64_t columns() const { return swapsAxes(op) ? stored.rows : stored.columns; }
  View transpose() const { return {stored, transposed(op)}; }

  HostVector column(int64_t index) const {
    return swapsAxes(op) ? stored.row(index) : stored.column(index);
  }

  View block(int64_t row, int64_t column, int64_t height, int64_t width) const {
    // NOLINTNEXTLINE(readability-suspicious-call-argument)
    return {swapsAxes(op) ? stored.block(column, row, width, height)
                          : stored.block(row, column, height, width),
            op};
  }
};

}  // namespace anywarp::math
