#include "math/sparse/triangular.h"

#include <ranges>
#include <span>

#include "math/dispatch.h"
#include "math/host/convert.h"
#include "math/sparse/host/rows.h"

namespace anywarp::math {
namespace {

constexpr int64_t kNoEntry = -1;

std::vector<int64_t> diagonalEntries(const Rows& a) {
  std::vector<int64_t> entries(a.rows, kNoEntry);
  for (int64_t row = 0; row < a.rows; ++row) {
    for (int64_t entry = a.starts[row]; entry < a.starts[row + 1]; ++entry) {
      entries[row] = a.indices[entry] == row ? entry : entries[row];
    }
  }
  return entries;
}

/// `row` is past the last if there is none.
void notePivot(const ZeroPivot& pivot, const SparseMatrix& a, int64_t row) {
  if (pivot) {
    *pivot = row < a.rows ? row / a.blockRows + a.base : -1;
  }
}

template <typename T>
std::vector<T> divisorsOf(Host& host, const SparseTriangle& a, const Rows& rows) {
  std::vector<T> divisors(rows.rows, T{1});
  if (a.diagonal == Diagonal::Stored) {
    const std::vector<int64_t> entries = diagonalEntries(rows);
    const HostVector given = inType(host, host.read(a.newDiagonal), rows.values.type);
    for (int64_t row = 0; row < rows.rows; ++row) {
      const T stored = entries[row] == kNoEntry ? T{} : rows.values.at<T>(entries[row]);
      divisors[row] =
          given.size > 0 ? conjugateIf(conjugates(a.operand.op), given.at<T>(row)) : stored;
    }
  }
  return divisors;
}

/// `x` has a column for each row of A.
template <typename T>
void substitute(T alpha, const Rows& a, bool lower, const std::vector<T>& divisors,
                const HostMatrix& x) {
  for (int64_t step = 0; step < a.rows; ++step) {
    const int64_t row = lower ? step : a.rows - 1 - step;
    const std::span line(&x.at<T>(0, row), x.rows);
    for (T& value : line) {
      value *= alpha;
    }
    for (int64_t entry = a.starts[row]; entry < a.starts[row + 1]; ++entry) {
      if (const int64_t known = a.indices[entry]; lower ? known < row : known > row) {
        for (int64_t side = 0; side < x.rows; ++side) {
          line[side] -= a.values.at<T>(entry) * x.at<T>(side, known);
        }
      }
    }
    for (T& value : line) {
      value /= divisors[row];
    }
  }
}

/// Works through the rows in order, and knows where the current one has each column.
template <typename T>
class Elimination {
 public:
  Elimination(Host& host, const SparseMatrix& matrix)
      : a_(rowsOf(host, {matrix.pattern()}, matrix.values.type)),
        values_(host.write(matrix.values)),
        diagonal_(diagonalEntries(a_)),
        inRow_(a_.columns, kNoEntry) {}

  /// These return the first row with a bad pivot.
  int64_t factorLu(std::optional<std::pair<double, T>> boost) {
    const auto update = [&](int64_t /*row*/, int64_t entry, int64_t above) {
      const T factor = value(entry) /= pivotOf(above);
      for (int64_t other = a_.starts[above]; other < a_.starts[above + 1]; ++other) {
        if (const int64_t column = a_.indices[other];
            column > above && inRow_[column] != kNoEntry) {
          value(inRow_[column]) -= factor * value(other);
        }
      }
    };
    return eliminate(update, [&](T& pivot) {
      pivot = boost && std::abs(pivot) <= boost->first ? boost->second : pivot;
      return pivot != T{};
    });
  }

  int64_t factorCholesky() {
    const auto update = [&](int64_t row, int64_t entry, int64_t above) {
      for (int64_t other = a_.starts[above]; other < a_.starts[above + 1]; ++other) {
        if (const int64_t column = a_.indices[other];
            column < above && inRow_[column] != kNoEntry) {
          value(entry) -= value(inRow_[column]) * conjugateIf(true, value(other));
        }
      }
      value(entry) /= pivotOf(above);
      if (diagonal_[row] != kNoEntry) {
        value(diagonal_[row]) -= std::norm(value(entry));
      }
    };
    return eliminate(update, [](T& pivot) {
      pivot = std::sqrt(std::real(pivot));
      return std::real(pivot) > 0;
    });
  }

 private:
  T& value(int64_t entry) const { return values_.at<T>(a_.placeOf(entry)); }
  T pivotOf(int64_t row) const { return diagonal_[row] == kNoEntry ? T{} : value(diagonal_[row]); }

  /// `update` takes each entry left of the diagonal, and `finish` says whether the pivot is good.
  int64_t eliminate(const auto& update, const auto& finish) {
    int64_t firstBad = a_.rows;
    for (int64_t row = 0; row < a_.rows; ++row) {
      const auto entries = std::views::iota(a_.starts[row], a_.starts[row + 1]);
      for (const int64_t entry : entries) {
        inRow_[a_.indices[entry]] = entry;
      }
      for (const int64_t entry : entries) {
        if (a_.indices[entry] < row) {
          update(row, entry, a_.indices[entry]);
        }
      }
      if (diagonal_[row] == kNoEntry || !finish(value(diagonal_[row]))) {
        firstBad = std::min(firstBad, row);
      }
      for (const int64_t entry : entries) {
        inRow_[a_.indices[entry]] = kNoEntry;
      }
    }
    return firstBad;
  }

  Rows a_;
  HostVector values_;
  std::vector<int64_t> diagonal_;
  std::vector<int64_t> inRow_;
};

}  // namespace

void solveSparse(const Stream& stream, const Scalar& alpha, const SparseTriangle& a,
                 const Operand& b, const Operand& x, const ZeroPivot& pivot) {
  const SparseMatrix matrix = a.operand.matrix;
  dispatchToHost(stream, "a sparse solve", 1.0 * matrix.values.size * (x.columns() - 1),
                 [=](Host& host) {
                   const Type type = arithmeticOf(alpha.known.type());
                   const Number factor = host.read(alpha).to(type);
                   const Rows rows = rowsOf(host, a.operand, type);
                   const HostMatrix work =
                       copyOf(host, denseRows(host, {host.read(b.matrices.first), b.op}, type));
                   const bool lower = (a.triangle == Triangle::Lower) != swapsAxes(a.operand.op);
                   withBlasType(type, [&]<typename T>(T) {
                     const std::vector<T> divisors = divisorsOf<T>(host, a, rows);
                     notePivot(pivot, matrix, std::ranges::find(divisors, T{}) - divisors.begin());
                     forEachRun(host, work.rows, [&](Host& /*task*/, int64_t first, int64_t end) {
                       substitute(factor.as<T>(), rows, lower, divisors,
                                  work.block(first, 0, end - first, work.columns));
                     });
                   });
                   storeDenseRows(work, {host.write(x.matrices.first), x.op});
                 });
}

void findMissingDiagonal(const Stream& stream, const SparseMatrix& a, const ZeroPivot& pivot) {
  dispatchToHost(stream, "a sparse analysis", 0, [=](Host& host) {
    const auto entries = diagonalEntries(rowsOf(host, {a.pattern()}, a.values.type));
    notePivot(pivot, a, std::ranges::find(entries, kNoEntry) - entries.begin());
  });
}

bool reportZeroPivot(const Stream& stream, const ZeroPivot& pivot, const Result& position) {
  dispatchToHost(stream.awaited(), "a zero pivot", 0, [=](Host& host) {
    setElement(host.write(position), 0, static_cast<double>(*pivot));
  });
  return *pivot >= 0;
}

void factorIncompleteLu(const Stream& stream, const SparseMatrix& a,
                        const std::optional<Boost>& boost, const ZeroPivot& pivot) {
  dispatchToHost(stream, "ilu0", 0, [=](Host& host) {
    withBlasType(a.values.type, [&]<typename T>(T) {
      std::optional<std::pair<double, T>> known;
      if (boost) {
        known = {host.read(boost->tolerance).as<double>(),
                 host.read(boost->value).to(a.values.type).as<T>()};
      }
      notePivot(pivot, a, Elimination<T>(host, a).factorLu(known));
    });
  });
}

void factorIncompleteCholesky(const Stream& stream, const SparseMatrix& a, const ZeroPivot& pivot) {
  dispatchToHost(stream, "ic0", 0, [=](Host& host) {
    withBlasType(a.values.type, [&]<typename T>(T) {
      notePivot(pivot, a, Elimination<T>(host, a).factorCholesky());
    });
  });
}

}  // namespace anywarp::math
