#include "math/sparse/host/rows.h"

#include <numeric>
#include <utility>

#include "math/host/convert.h"

namespace anywarp::math {
namespace {

using Format = SparseMatrix::Format;

/// The program's pattern, checked.
class Pattern {
 public:
  Pattern(Host& host, const SparseMatrix& matrix)
      : starts{host.read(matrix.starts), matrix.base},
        indices{host.read(matrix.indices), matrix.base},
        matrix_(matrix) {
    if (matrix.format == Format::Coo) {
      starts.checkRange(0, starts.stored.size, matrix.rows);
      indices.checkRange(0, indices.stored.size, matrix.columns);
    } else if (starts.stored.size > 0) {
      starts.checkStarts(indices.stored.size);
      if (matrix.format != Format::SlicedEll) {
        const int64_t limit = matrix.format == Format::Csc ? matrix.rows : matrix.columns;
        const int64_t first = starts[0];
        forEachRun(host, starts[starts.stored.size - 1] - first, [&](Host&, int64_t a, int64_t b) {
          indices.checkRange(first + a, first + b, limit / matrix.blockColumns);
        });
      }
    }
  }

  /// Calls `visit(row, column, place)`.
  template <typename Visit>
  void forEachEntry(const Visit& visit) const {
    if (matrix_.format == Format::Coo) {
      for (int64_t entry = 0; entry < indices.stored.size; ++entry) {
        visit(starts[entry], indices[entry], entry);
      }
    } else if (matrix_.format == Format::BlockedEll) {
      forEachInPaddedRows(visit);
    } else {
      for (int64_t line = 0; line + 1 < starts.stored.size; ++line) {
        for (int64_t entry = starts[line]; entry < starts[line + 1]; ++entry) {
          visitInLine(line, entry, visit);
        }
      }
    }
  }

  Indices starts;
  Indices indices;

 private:
  /// ELL marks padding with -1, whatever the base.
  bool isPadding(int64_t entry) const {
    if (indices[entry] < 0) {
      return true;
    }
    indices.checkRange(entry, entry + 1, matrix_.columns / matrix_.blockColumns);
    return false;
  }

  void visitInLine(int64_t line, int64_t entry, const auto& visit) const {
    const int64_t height = matrix_.blockRows;
    const int64_t width = matrix_.blockColumns;
    if (matrix_.format == Format::Csc) {
      visit(indices[entry], line, entry);
    } else if (matrix_.format == Format::SlicedEll) {
      const int64_t row = line * height + (entry - starts[line]) % height;
      if (row < matrix_.rows && !isPadding(entry)) {
        visit(row, indices[entry], entry);
      }
    } else {
      for (int64_t row = 0; row < height; ++row) {
        for (int64_t column = 0; column < width; ++column) {
          const int64_t inner = matrix_.blocksByRows ? row * width + column : column * height + row;
          visit(line * height + row, indices[entry] * width + column,
                entry * height * width + inner);
        }
      }
    }
  }

  void forEachInPaddedRows(const auto& visit) const {
    const int64_t side = matrix_.blockRows;
    const int64_t blocks = matrix_.rows == 0 ? 0 : indices.stored.size / (matrix_.rows / side);
    for (int64_t row = 0; row < matrix_.rows; ++row) {
      for (int64_t slot = 0; slot < blocks * side; ++slot) {
        if (const int64_t block = row / side * blocks + slot / side; !isPadding(block)) {
          visit(row, indices[block] * side + slot % side, row * blocks * side + slot);
        }
      }
    }
  }

  const SparseMatrix& matrix_;
};

/// A counting sort, which keeps the order within each row.
void sortIntoRows(Host& host, const Pattern& pattern, bool transposed, Rows& result) {
  const HostVector starts = host.temporary(Type::I64, result.rows + 2);
  auto* const next = &starts.at<int64_t>(1);
  std::fill_n(next - 1, starts.size, 0);
  pattern.forEachEntry([&](int64_t row, int64_t column, int64_t /*place*/) {
    ++next[(transposed ? column : row) + 1];
  });
  std::partial_sum(next, next + result.rows + 1, next);
  result.starts = {starts.slice(0, result.rows + 1)};
  result.indices = {host.temporary(Type::I64, next[result.rows])};
  result.places = {host.temporary(Type::I64, next[result.rows])};
  pattern.forEachEntry([&](int64_t row, int64_t column, int64_t place) {
    const int64_t entry = next[transposed ? column : row]++;
    result.indices.set(entry, transposed ? row : column);
    result.places.set(entry, place);
  });
}

void conjugate(const HostVector& from, const HostVector& to) {
  withBlasType(to.type, [&]<typename T>(T) {
    for (int64_t index = 0; index < to.size; ++index) {
      to.at<T>(index) = conjugateIf(true, from.at<T>(index));
    }
  });
}

}  // namespace

void Indices::checkRange(int64_t first, int64_t end, int64_t limit) const {
  uint64_t greatest = 0;
  for (int64_t at = first; at < end; ++at) {
    greatest = std::max<uint64_t>(greatest, (*this)[at]);
  }
  if (first < end && std::cmp_greater_equal(greatest, limit)) {
    fail(Status::IllegalAddress, "a sparse operand has the index {}, outside {} to {}",
         static_cast<int64_t>(greatest) + base, base, limit - 1 + base);
  }
}

void Indices::checkStarts(int64_t limit) const {
  bool falls = (*this)[0] < 0;
  for (int64_t at = 1; at < stored.size; ++at) {
    falls |= (*this)[at] < (*this)[at - 1];
  }
  if (falls || (*this)[stored.size - 1] > limit) {
    fail(Status::IllegalAddress, "a sparse matrix's offsets fall, or pass its {} entries", limit);
  }
}

Rows rowsOf(Host& host, const SparseOperand& operand, Type type) {
  const SparseMatrix& matrix = operand.matrix;
  const Pattern pattern(host, matrix);
  Rows result{operand.rows(), operand.columns(), pattern.starts, pattern.indices,
              host.read(matrix.values)};
  if (matrix.format != (swapsAxes(operand.op) ? Format::Csc : Format::Csr) ||
      matrix.starts.size == 0) {
    sortIntoRows(host, pattern, swapsAxes(operand.op), result);
    const HostVector stored = result.values;
    result.values = host.temporary(stored.type, stored.size > 0 ? result.size() : 0);
    for (int64_t entry = 0; entry < result.values.size; ++entry) {
      copyElement(stored, result.places[entry], result.values, entry);
    }
  }
  result.values = inType(host, result.values, type);
  if (conjugates(operand.op) && isComplex(type)) {
    const HostVector plain = std::exchange(result.values, host.temporary(type, result.values.size));
    conjugate(plain, result.values);
  }
  return result;
}

HostMatrix denseRows(Host& host, const View& view, Type type) {
  const bool conjugated = conjugates(view.op) && isComplex(type);
  if (view.stored.type == type && !conjugated && (swapsAxes(view.op) || view.columns() == 1)) {
    return swapsAxes(view.op) ? view.stored : HostMatrix{type, view.stored.data, 1, view.rows(), 1};
  }
  const HostMatrix rows = host.temporary(type, view.columns(), view.rows());
  for (int64_t column = 0; column < view.columns(); ++column) {
    convert(view.column(column), rows.row(column));
    if (conjugated) {
      conjugate(rows.row(column), rows.row(column));
    }
  }
  return rows;
}

void storeDenseRows(const HostMatrix& rows, const View& view) {
  for (int64_t column = 0; rows.data != view.stored.data && column < view.columns(); ++column) {
    convert(rows.row(column), view.column(column));
  }
}

void copyElement(const HostVector& from, int64_t source, const HostVector& to,
                 int64_t destination) {
  std::memcpy(to.address(destination), from.address(source), sizeOf(to.type));
}

}  // namespace anywarp::math
