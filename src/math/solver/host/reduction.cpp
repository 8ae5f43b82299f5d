// While a real matrix fits the cache, LAPACK spends its time in short calls of BLAS. Here one pass
// over the matrix applies the last step's reflectors and starts the next one's product.
#include "math/solver/host/reduction.h"

#include "math/host/convert.h"
#include "math/host/fortran.h"
#include "math/solver/host/lanes.h"

namespace anywarp::math {
namespace {

ANYWARP_ROUTINE_PAIR(kTridiagonalReduction, sytrd, hetrd);
ANYWARP_ROUTINE(kBidiagonalReduction, gebrd);

template <typename Scalar>
class FusedReduction {
 public:
  FusedReduction(Host& host, const HostMatrix& a, const HostDiagonals& result)
      : a_(a),
        diagonal_(&result.diagonal.at<Scalar>(0)),
        beside_(&result.beside.at<Scalar>(0)),
        vectors_(piecesOf(a.rows, kLanes)),
        room_(host.temporary(a.type, vectors_ * kLanes, kLines)) {
    fill(a.block(a.rows, 0, room_.rows - a.rows, a.columns), 0);
    std::memset(room_.data, 0, room_.size() * sizeof(Scalar));
  }

  /// It works on the whole square, which is quicker than the ragged edge of a triangle.
  ANYWARP_INLINE void toTridiagonal(Scalar* tau) const {
    for (int64_t column = 1; column < a_.columns; ++column) {
      for (int64_t row = 0; row < column; ++row) {
        // NOLINTNEXTLINE(readability-suspicious-call-argument): it mirrors the triangle
        a_.at<Scalar>(row, column) = a_.at<Scalar>(column, row);
      }
    }
    for (int64_t step = 0; step < a_.rows; ++step) {
      const int64_t next = step + 1;
      const Line lastV = line(next % 2);
      const Line lastW = line(2 + next % 2);
      const Update last{lastV, lastW, lastW, lastV};
      const Line v = line(step % 2);
      const Line w = line(2 + step % 2);
      updateColumn(last, step);
      diagonal_[step] = column(step)[step];
      if (next == a_.rows) {
        break;
      }
      const Scalar factor = tau[step] = makeReflector(column(step), next, v, beside_[step]);
      updateAndProject(last, next, next, v, w);
      w.clearBefore(next);
      combine(w, factor, v, -factor * factor / 2 * dot(w, v, next), next);
    }
  }

  ANYWARP_INLINE void toBidiagonal(Scalar* leftTau, Scalar* rightTau) const {
    const Line x = line(4);
    const Line v = line(5);
    const Line row = line(6);
    for (int64_t step = 0; step < a_.columns; ++step) {
      const int64_t next = step + 1;
      const Update last{line(next % 2), line(2 + next % 2), x, v};
      const Line u = line(step % 2);
      const Line y = line(2 + step % 2);
      updateColumn(last, step);
      const Scalar left = leftTau[step] = makeReflector(column(step), step, u, diagonal_[step]);
      if (next == a_.columns) {
        break;
      }
      updateAndProject(last, step, next, u, y);
      for (int64_t index = next; index < a_.columns; ++index) {
        y[index] *= left;
        row[index] = a_.at<Scalar>(step, index) - y[index];
      }
      const Scalar right = rightTau[step] = makeReflector(row, next, v, beside_[step]);
      for (int64_t index = next; index < a_.columns; ++index) {
        a_.at<Scalar>(step, index) = v[index];
      }
      multiplyColumns(next, v, x);
      combine(x, right, u, -right * dot(y, v, next), next);
      // This row is done, and holds a reflector.
      x.clearBefore(next);
      u[step] = 0;
    }
  }

 private:
  static constexpr int kVectorBytes = 32;
  static constexpr int kLanes = kVectorBytes / sizeof(Scalar);
  static constexpr int kLines = 7;
  static constexpr int kColumnsAtOnce = 4;
  using R [[gnu::vector_size(kVectorBytes)]] = Scalar;

  /// As long as a column. It is taken in whole vectors, from the one that holds its first element
  /// of interest, and so is zero before that.
  struct Line {
    ANYWARP_INLINE Scalar& operator[](int64_t index) const { return data[index]; }
    ANYWARP_INLINE R& vector(int64_t index) const { return reinterpret_cast<R*>(data)[index]; }
    ANYWARP_INLINE void clearBefore(int64_t first) const {
      vector(first / kLanes) = isFrom(first, first / kLanes) ? vector(first / kLanes) : R{};
    }

    Scalar* data;
  };

  /// A less two products of a column and a row.
  struct Update {
    Line firstColumn;
    Line firstRow;
    Line secondColumn;
    Line secondRow;
  };

  static ANYWARP_INLINE auto isFrom(int64_t first, int64_t vector) {
    R lanes{};
    for (int lane = 0; lane < kLanes; ++lane) {
      lanes[lane] = lane;
    }
    return lanes >= static_cast<Scalar>(first - vector * kLanes);
  }

  static ANYWARP_INLINE Scalar sumOf(R x) {
#pragma clang fp reassociate(on)
    Scalar sum = x[0];
    for (int lane = 1; lane < kLanes; ++lane) {
      sum += x[lane];
    }
    return sum;
  }

  ANYWARP_INLINE Line line(int64_t index) const { return {&room_.at<Scalar>(0, index)}; }
  ANYWARP_INLINE Line column(int64_t index) const { return {&a_.at<Scalar>(0, index)}; }

  ANYWARP_INLINE Scalar dot(Line one, Line other, int64_t first) const {
    R sum{};
    for (int64_t index = first / kLanes; index < vectors_; ++index) {
      sum += one.vector(index) * other.vector(index);
    }
    return sumOf(sum);
  }

  /// x = a x + b y.
  ANYWARP_INLINE void combine(Line x, Scalar a, Line y, Scalar b, int64_t first) const {
    for (int64_t index = first / kLanes; index < vectors_; ++index) {
      x.vector(index) = a * x.vector(index) + b * y.vector(index);
    }
  }

  /// Makes `v` the vector of the reflector that takes `x`, from `first` on, to (beta, 0 ...). Its
  /// tail replaces that of `x`. Returns tau.
  ANYWARP_INLINE Scalar makeReflector(Line x, int64_t first, Line v, Scalar& beta) const {
    const int64_t start = first / kLanes;
    const auto isTail = isFrom(first + 1, start);
    const R tail = isTail ? x.vector(start) : R{};
    const Scalar rest = sumOf(tail * tail) + dot(x, x, (start + 1) * kLanes);
    const Scalar head = x[first];
    const bool needed = rest > lanewise::Levels<R>::kLeastSquare;
    beta = needed ? -std::copysign(std::sqrt(rest + head * head), head) : head;
    const Scalar inverse = needed ? 1 / (head - beta) : 0;
    const R unit = isFrom(first, start) ? R{} + 1 : R{};
    v.vector(start) = isTail ? tail * inverse : unit;
    x.vector(start) = isTail ? tail * inverse : x.vector(start);
    for (int64_t index = start + 1; index < vectors_; ++index) {
      v.vector(index) = x.vector(index) *= inverse;
    }
    return needed ? (beta - head) / beta : 0;
  }

  ANYWARP_INLINE void updateColumn(const Update& by, int64_t index) const {
    const Scalar first = by.firstRow[index];
    const Scalar second = by.secondRow[index];
    const Line own = column(index);
    for (int64_t part = index / kLanes; part < vectors_; ++part) {
      own.vector(part) = own.vector(part) - by.firstColumn.vector(part) * first -
                         by.secondColumn.vector(part) * second;
    }
  }

  template <int kColumns>
  ANYWARP_INLINE void updateAndProjectSome(Update by, int64_t top, int64_t left, Line onto,
                                           Line projections) const {
    std::array<Line, kColumns> columns;
    std::array<Scalar, kColumns> first;
    std::array<Scalar, kColumns> second;
    std::array<R, kColumns> sums{};
    for (int own = 0; own < kColumns; ++own) {
      columns[own] = column(left + own);
      first[own] = by.firstRow[left + own];
      second[own] = by.secondRow[left + own];
    }
    for (int64_t part = top / kLanes, end = vectors_; part < end; ++part) {
      const R firstColumn = by.firstColumn.vector(part);
      const R secondColumn = by.secondColumn.vector(part);
      const R direction = onto.vector(part);
      for (int own = 0; own < kColumns; ++own) {
        R& element = columns[own].vector(part);
        element = element - firstColumn * first[own] - secondColumn * second[own];
        sums[own] += element * direction;
      }
    }
    for (int own = 0; own < kColumns; ++own) {
      projections[left + own] = sumOf(sums[own]);
    }
  }

  /// Updates the matrix from that element on, and takes the product of each column with `onto`.
  ANYWARP_INLINE void updateAndProject(const Update& by, int64_t top, int64_t left, Line onto,
                                       Line projections) const {
    for (; left + kColumnsAtOnce <= a_.columns; left += kColumnsAtOnce) {
      updateAndProjectSome<kColumnsAtOnce>(by, top, left, onto, projections);
    }
    for (; left < a_.columns; ++left) {
      updateAndProjectSome<1>(by, top, left, onto, projections);
    }
  }

  template <int kColumns>
  ANYWARP_INLINE void addColumns(int64_t top, int64_t left, Line factors, Line sum) const {
    std::array<Line, kColumns> columns;
    std::array<Scalar, kColumns> ownFactors;
    for (int own = 0; own < kColumns; ++own) {
      columns[own] = column(left + own);
      ownFactors[own] = factors[left + own];
    }
    for (int64_t part = top / kLanes, end = vectors_; part < end; ++part) {
      R total = sum.vector(part);
      for (int own = 0; own < kColumns; ++own) {
        total += columns[own].vector(part) * ownFactors[own];
      }
      sum.vector(part) = total;
    }
  }

  /// Of the rows and columns from `first` on. The last ones, which the cache still has, come first.
  ANYWARP_INLINE void multiplyColumns(int64_t first, Line factors, Line product) const {
    std::fill(&product.vector(first / kLanes), &product.vector(vectors_), R{});
    int64_t end = a_.columns;
    for (; end - kColumnsAtOnce >= first; end -= kColumnsAtOnce) {
      addColumns<kColumnsAtOnce>(first, end - kColumnsAtOnce, factors, product);
    }
    for (; end > first; --end) {
      addColumns<1>(first, end - 1, factors, product);
    }
  }

  HostMatrix a_;
  Scalar* diagonal_;
  Scalar* beside_;
  int64_t vectors_;  // in a column
  HostMatrix room_;
};

/// Calls `reduce(reduction, Scalar{})` if the matrix suits one.
bool reduceFused(Host& host, const HostMatrix& a, const HostDiagonals& result, const auto& reduce) {
  constexpr int64_t kMostBytes = 1 << 20;
  if (isComplex(a.type) || a.size() * sizeOf(a.type) > kMostBytes) {
    return false;
  }
  const auto run = [&]<typename Scalar>(Scalar zero) {
    const FusedReduction<Scalar> reduction(host, a, result);
    withWideVectors([&]() ANYWARP_INLINE { reduce(reduction, zero); });
  };
  a.type == Type::F32 ? run(float{}) : run(double{});
  return true;
}

}  // namespace

void reduceToTridiagonal(Host& host, const HostMatrix& a, const HostDiagonals& result,
                         const HostVector& tau) {
  const auto fused = [&]<typename Scalar>(const auto& reduction, Scalar)
                         ANYWARP_INLINE { reduction.toTridiagonal(&tau.at<Scalar>(0)); };
  if (!reduceFused(host, a, result, fused)) {
    callLapack(host, kTridiagonalReduction, a.type,
               {Triangle::Lower, a.rows, a, result.diagonal.data, result.beside.data, tau.data,
                Workspace::Elements});
  }
}

void reduceToBidiagonal(Host& host, const HostMatrix& a, const HostDiagonals& result,
                        const HostVector& leftTau, const HostVector& rightTau) {
  const auto fused = [&]<typename Scalar>(const auto& reduction, Scalar) ANYWARP_INLINE {
    reduction.toBidiagonal(&leftTau.at<Scalar>(0), &rightTau.at<Scalar>(0));
  };
  if (!reduceFused(host, a, result, fused)) {
    callLapack(host, kBidiagonalReduction, a.type,
               {a.rows, a.columns, a, result.diagonal.data, result.beside.data, leftTau.data,
                rightTau.data, Workspace::Elements});
  }
}

}  // namespace anywarp::math
