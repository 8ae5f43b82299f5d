#include "math/sparse/assemble.h"

#include <map>
#include <mutex>
#include <utility>

#include "math/dispatch.h"
#include "math/host/convert.h"
#include "math/sparse/host/rows.h"

namespace anywarp::math {
namespace {

using Format = SparseMatrix::Format;

bool wanted(const Vector& vector) { return vector.data != 0 && vector.size > 0; }

/// Sums the terms of one row after another (Gustavson, 1978).
template <typename T>
class RowAccumulator {
 public:
  explicit RowAccumulator(int64_t width) : sums_(width), present_(width) {}

  void operator()(int64_t column, T term) {
    if (std::exchange(present_[column], 1) != 0) {
      sums_[column] += term;
    } else {
      sums_[column] = term;
      columns.push_back(column);
    }
  }

  /// Returns its number of entries.
  int64_t finishRow() {
    const size_t first = values.size();
    std::sort(columns.begin() + first, columns.end());
    for (size_t entry = first; entry < columns.size(); ++entry) {
      values.push_back(sums_[columns[entry]]);
      present_[columns[entry]] = 0;
    }
    return static_cast<int64_t>(columns.size() - first);
  }

  std::vector<int64_t> columns;
  std::vector<T> values;

 private:
  std::vector<T> sums_;
  std::vector<uint8_t> present_;
};

/// `terms(row, add)` calls `add(column, value)`.
template <typename T>
Rows assembleRows(Host& host, int64_t rows, int64_t columns, Type type, const auto& terms) {
  Rows result{rows, columns, {host.temporary(Type::I64, rows + 1)}};
  std::mutex mutex;
  std::map<int64_t, std::pair<std::vector<int64_t>, std::vector<T>>> runs;
  forEachRun(host, rows, [&](Host& /*task*/, int64_t first, int64_t end) {
    RowAccumulator<T> add(columns);
    for (int64_t row = first; row < end; ++row) {
      terms(row, add);
      result.starts.set(row + 1, add.finishRow());
    }
    const std::scoped_lock lock(mutex);
    runs[first] = {std::move(add.columns), std::move(add.values)};
  });
  result.starts.set(0, 0);
  for (int64_t row = 0; row < rows; ++row) {
    result.starts.set(row + 1, result.starts[row] + result.starts[row + 1]);
  }
  result.indices = {host.temporary(Type::I64, result.size())};
  result.values = host.temporary(type, result.size());
  for (const auto& [first, run] : runs) {
    std::ranges::copy(run.first, &result.indices.stored.at<int64_t>(result.starts[first]));
    std::ranges::copy(run.second, &result.values.at<T>(result.starts[first]));
  }
  return result;
}

/// Calls `visit(column, value)`. A pattern has zeros.
template <typename T>
void forEachInRow(const Rows& rows, int64_t row, const auto& visit) {
  for (int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
    visit(rows.indices[entry], rows.values.size > 0 ? rows.values.at<T>(entry) : T{});
  }
}

void expectRoom(const Vector& vector, int64_t needed) {
  if (vector.size < needed) {
    fail(Status::IllegalAddress, "a sparse result has {} entries, and room for {}", needed,
         vector.size);
  }
}

void storePattern(Host& host, const Rows& rows, const Destination& to) {
  const SparseMatrix& matrix = to.matrix;
  const int64_t first = rows.starts[0];
  if (wanted(to.count.place)) {
    setElement(host.write(to.count), 0, static_cast<double>(rows.size()));
  }
  if (wanted(to.rowCounts)) {
    const Indices counts{host.write(to.rowCounts)};
    for (int64_t row = 0; row < rows.rows; ++row) {
      counts.set(row, rows.starts[row + 1] - rows.starts[row]);
    }
  }
  if (wanted(matrix.starts) && matrix.format != Format::Coo) {
    const Indices starts{host.write(matrix.starts), matrix.base};
    for (int64_t row = 0; row <= rows.rows; ++row) {
      starts.set(row, rows.starts[row] - first);
    }
  }
  if (!wanted(matrix.indices)) {
    return;
  }
  expectRoom(matrix.indices, rows.size());
  const Indices indices{host.write(matrix.indices.slice(0, rows.size())), matrix.base};
  const Indices owners{matrix.format == Format::Coo ? host.write(matrix.starts) : HostVector{},
                       matrix.base};
  for (int64_t row = 0; row < rows.rows; ++row) {
    for (int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      indices.set(entry - first, rows.indices[entry]);
      if (matrix.format == Format::Coo) {
        owners.set(entry - first, row);
      }
    }
  }
}

void storeBlocks(Host& host, const Rows& rows, const Destination& to) {
  const int64_t side = to.matrix.blockRows;
  const auto terms = [&](int64_t line, auto& add) {
    for (int64_t entry = rows.starts[line * side];
         entry < rows.starts[std::min(rows.rows, (line + 1) * side)]; ++entry) {
      add(rows.indices[entry] / side, 0);
    }
  };
  const Rows blocks = assembleRows<float>(host, piecesOf(rows.rows, side),
                                          piecesOf(rows.columns, side), Type::F32, terms);
  storePattern(host, blocks, to);
  if (!wanted(to.matrix.values)) {
    return;
  }
  const HostVector values = host.write(to.matrix.values.slice(0, blocks.size() * side * side));
  fill(values, 0);
  const auto* columns = reinterpret_cast<const int64_t*>(blocks.indices.stored.data);
  for (int64_t row = 0; row < rows.rows; ++row) {
    for (int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      const int64_t column = rows.indices[entry];
      const int64_t block =
          std::lower_bound(columns + blocks.starts[row / side],
                           columns + blocks.starts[row / side + 1], column / side) -
          columns;
      const int64_t inner = to.matrix.blocksByRows ? row % side * side + column % side
                                                   : column % side * side + row % side;
      copyElement(rows.values, entry, values, block * side * side + inner);
    }
  }
}

/// For CSC, `rows` are those of the transpose.
void storeRows(Host& host, const Rows& rows, const Destination& to) {
  if (to.matrix.format == Format::Bsr) {
    storeBlocks(host, rows, to);
    return;
  }
  storePattern(host, rows, to);
  if (wanted(to.matrix.values)) {
    expectRoom(to.matrix.values, rows.size());
    convert(rows.values.slice(rows.starts[0], rows.size()),
            host.write(to.matrix.values.slice(0, rows.size())));
  }
}

Transpose orientationOf(const Destination& to) {
  return to.matrix.format == Format::Csc ? Transpose::Yes : Transpose::No;
}

/// `make(host, type, zero)` gives the rows.
void assemble(Host& host, Type stored, const Destination& to, const auto& make) {
  const Type type = arithmeticOf(stored);
  withBlasType(type, [&](auto zero) { storeRows(host, make(host, type, zero), to); });
}

void dispatchAssembly(const Stream& stream, const char* name, double cost, Type stored,
                      const Destination& to, const auto& make) {
  dispatchToHost(stream.awaited(to.count.onHost), name, 20 * cost,
                 [=](Host& host) { assemble(host, stored, to, make); });
}

template <typename T>
T factorFor(Host& host, const Scalar& scalar, Type type, const Destination& to) {
  return wanted(to.matrix.values) ? host.read(scalar).to(type).as<T>() : T{};
}

}  // namespace

void SparseConversion::computeOnHost(Host& host) const {
  storeRows(host, rowsOf(host, {from, orientationOf(to)}, from.values.type), to);
}

void dropEntries(const Stream& stream, const SparseMatrix& from, const Destination& to,
                 double dropped) {
  dispatchAssembly(stream, "a sparse compression", from.values.size, from.values.type, to,
                   [=]<typename T>(Host& host, Type type, T) {
                     const Rows all = rowsOf(host, {from}, type);
                     return assembleRows<T>(
                         host, all.rows, all.columns, type, [&](int64_t row, auto& add) {
                           forEachInRow<T>(all, row, [&](int64_t column, T value) {
                             if (!(std::abs(value) <= dropped)) {
                               add(column, value);
                             }
                           });
                         });
                   });
}

void DenseToSparse::computeOnHost(Host& host) const {
  assemble(host, from.type(), to, [&]<typename T>(Host& /*same*/, Type type, T) {
    const View view{host.read(from.matrices.first), from.op};
    const HostMatrix dense =
        denseRows(host, orientationOf(to) == Transpose::No ? view : view.transpose(), type);
    return assembleRows<T>(host, dense.columns, dense.rows, type, [&](int64_t row, auto& add) {
      const HostVector line = dense.column(row);
      for (int64_t column = 0; column < line.size; ++column) {
        if (line.at<T>(column) != T{}) {
          add(column, line.at<T>(column));
        }
      }
    });
  });
}

void SparseToDense::computeOnHost(Host& host) const {
  const Rows rows = rowsOf(host, {from}, to.type());
  const View dense{host.write(to.matrices.first), transposed(to.op)};
  fill(dense.stored, 0);
  for (int64_t row = 0; row < rows.rows; ++row) {
    for (int64_t entry = rows.starts[row]; entry < rows.starts[row + 1]; ++entry) {
      copyElement(rows.values, entry, dense.column(row), rows.indices[entry]);
    }
  }
}

void addSparse(const Stream& stream, const Scalar& alpha, const SparseMatrix& a, const Scalar& beta,
               const SparseMatrix& b, const Destination& to) {
  const auto make = [=]<typename T>(Host& host, Type type, T) {
    const std::array terms{std::pair(factorFor<T>(host, alpha, type, to), rowsOf(host, {a}, type)),
                           std::pair(factorFor<T>(host, beta, type, to), rowsOf(host, {b}, type))};
    return assembleRows<T>(host, a.rows, a.columns, type, [&](int64_t row, auto& add) {
      for (const auto& [factor, rows] : terms) {
        forEachInRow<T>(rows, row, [&](int64_t column, T value) { add(column, factor * value); });
      }
    });
  };
  dispatchAssembly(stream, "a sparse sum", a.indices.size + b.indices.size, a.values.type, to,
                   make);
}

void multiplySparse(const Stream& stream, const Scalar& alpha, const SparseOperand& a,
                    const SparseOperand& b, const Scalar& beta, const Destination& to) {
  const auto make = [=]<typename T>(Host& host, Type type, T) {
    const Rows left = rowsOf(host, a, type);
    const Rows right = rowsOf(host, b, type);
    const T productFactor = factorFor<T>(host, alpha, type, to);
    const T addendFactor = factorFor<T>(host, beta, type, to);
    const Rows product =
        assembleRows<T>(host, left.rows, right.columns, type, [&](int64_t row, auto& add) {
          forEachInRow<T>(left, row, [&](int64_t inner, T outer) {
            const T factor = productFactor * outer;
            forEachInRow<T>(right, inner, [&](int64_t column, T it) { add(column, factor * it); });
          });
        });
    if (addendFactor != T{}) {
      const HostVector old = inType(host, host.read(to.matrix.values), type);
      for (int64_t entry = 0; entry < std::min(old.size, product.size()); ++entry) {
        product.values.at<T>(entry) += addendFactor * old.at<T>(entry);
      }
    }
    return product;
  };
  dispatchAssembly(stream, "a product of sparse matrices",
                   a.matrix.indices.size + b.matrix.indices.size, a.matrix.values.type, to, make);
}

}  // namespace anywarp::math
