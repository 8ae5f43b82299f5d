#include "math/solver/host/small_batches.h"

#include "math/host/convert.h"
#include "math/solver/host/lanes.h"

namespace anywarp::math {
namespace {

using lanewise::Grid;
using lanewise::Line;

constexpr int kVectorBytes = 64;

/// Members of a batch that have no gaps between them.
struct Members {
  HostMatrix all;
  int64_t columns;

  HostMatrix operator[](int64_t index) const {
    return all.block(0, index * columns, all.rows, columns);
  }
};

/// As many matrices as a vector has lanes, or the last few.
template <typename T>
class LaneGroup {
 public:
  LaneGroup(Host& host, const Vector& info, int64_t group)
      : host_(host),
        first_(group * kLanes),
        count_(std::min<int64_t>(kLanes, info.size - first_)),
        info_(host.write(info.slice(first_, count_))) {}

  void solve(const HermitianProblem& problem) {
    const Members a = reach(problem.a);
    const int order = static_cast<int>(a.columns);
    const Grid<E> grid = newGrid(order, order);
    load(a, problem.triangle == Triangle::Upper, true, grid);
    withWideVectors([&]() ANYWARP_INLINE {
      lanewise::eigh(grid, problem.vectors, values_);
      lanewise::rank(values_, order, places_);
    });
    const Vector& values = problem.values;
    storeValues({values.type, values.data, order, 1, order}, problem.failureCode);
    if (problem.vectors) {
      storeVectors(grid, order, a);
    }
  }

  void solve(const SingularProblem& problem) {
    const Matrix& shape = problem.a.first;
    // A wide matrix is decomposed as its adjoint, which exchanges U and V.
    const bool wide = shape.rows < shape.columns;
    const Matrix& tall = wide ? problem.v.matrices.first : problem.u.first;
    const Matrix& square = wide ? problem.u.first : problem.v.matrices.first;
    const int order = static_cast<int>(shape.shorterSide());
    const Grid<E> u = newGrid(shape.size() / order, std::max<int64_t>(order, tall.columns));
    const Grid<E> v = newGrid(square.columns, square.columns);
    load(reach(shape), wide, false, {u.data, u.rows, order, u.leading});
    withWideVectors([&]() ANYWARP_INLINE {
      lanewise::svd(u, order, v, values_);
      lanewise::rank(values_, order, places_);
      for (int index = 0; index < order; ++index) {
        places_[index] = lanewise::everyLane<R>(order - 1) - places_[index];
      }
    });
    storeValues(problem.values.first, problem.failureCode);
    if (v.rows > 0) {
      storeVectors(u, order, reach(tall));
      storeVectors(v, order, reach(square));
    }
  }

 private:
  using Scalar = decltype(std::real(T{}));
  using R [[gnu::vector_size(kVectorBytes)]] = Scalar;
  static constexpr int kLanes = kVectorBytes / sizeof(Scalar);
  static constexpr int kParts = std::is_same_v<T, Scalar> ? 1 : 2;
  using E = std::conditional_t<kParts == 1, R, lanewise::Complex<R>>;

  Members reach(const Matrix& first) const {
    const int64_t width = first.columns;
    return {host_.write(first.block(0, first_ * width, first.rows, count_ * width)), width};
  }

  /// An odd leading dimension spreads a row over the cache's sets.
  Grid<E> newGrid(int64_t rows, int64_t columns) const {
    const int leading = static_cast<int>(rows) | 1;
    const HostVector room = host_.temporary(Type::U8, leading * columns * sizeof(E));
    return {&room.at<E>(0), static_cast<int>(rows), static_cast<int>(columns), leading};
  }

  static Scalar& partOf(E& element, int part, int lane) {
    return reinterpret_cast<Scalar*>(&element)[part * kLanes + lane];
  }

  /// Lanes that are left over repeat the last matrix.
  void load(const Members& members, bool adjoint, bool onlyLower, Grid<E> grid) const {
    for (int lane = 0; lane < kLanes; ++lane) {
      const View view{members[std::min<int64_t>(lane, count_ - 1)],
                      adjoint ? Transpose::Adjoint : Transpose::No};
      const int64_t step = adjoint ? view.stored.leading : 1;
      for (int column = 0; column < grid.columns; ++column) {
        const T* line = adjoint ? &view.stored.at<T>(column, 0) : &view.stored.at<T>(0, column);
        for (int row = onlyLower ? column : 0; row < grid.rows; ++row) {
          const T value = conjugateIf(adjoint, line[row * step]);
          partOf(grid(row, column), 0, lane) = std::real(value);
          if constexpr (kParts == 2) {
            partOf(grid(row, column), 1, lane) = value.imag();
          }
        }
      }
    }
  }

  bool failed(int lane) const { return std::isnan(values_[0][lane]); }

  void storeValues(const Matrix& first, int failureCode) const {
    const HostMatrix all = reach(first).all;
    for (int lane = 0; lane < count_; ++lane) {
      info_.at<int>(lane) = failed(lane) ? failureCode : 0;
      for (int index = 0; index < all.rows; ++index) {
        all.at<Scalar>(static_cast<int>(places_[index][lane]), lane) = values_[index][lane];
      }
    }
  }

  /// The first `order` columns follow their values.
  void storeVectors(Grid<E> grid, int order, const Members& members) const {
    for (int lane = 0; lane < count_; ++lane) {
      const HostMatrix matrix = members[lane];
      for (int column = 0; column < grid.columns; ++column) {
        const int place = column < order ? static_cast<int>(places_[column][lane]) : column;
        auto* line = reinterpret_cast<Scalar*>(&matrix.at<T>(0, place));
        for (int part = 0; part < grid.rows * kParts; ++part) {
          line[part] = partOf(grid(0, column), part, lane);
        }
      }
      if (failed(lane)) {
        fill(matrix, kNotANumber);
      }
    }
  }

  Line<R> values_;
  Line<R> places_;
  Host& host_;
  int64_t first_;
  int64_t count_;
  HostVector info_;
};

int64_t groupsOf(const Matrix& shape, int64_t count) {
  return piecesOf(count, kVectorBytes / sizeOf(realOf(shape.type)));
}

template <typename Problem>
void solveGroups(Host& all, const Matrix& shape, const Problem& problem) {
  all.forEachMember(groupsOf(shape, problem.info.size), [&](Host& host, int64_t group) {
    withBlasType(shape.type,
                 [&]<typename T>(T) { LaneGroup<T>(host, problem.info, group).solve(problem); });
  });
}

}  // namespace

double costInLanes(const Matrix& shape, int64_t count) {
  return 100.0 * (groupsOf(shape, count) - 1) * shape.size() * shape.shorterSide();
}

void solveInLanes(Host& host, const HermitianProblem& problem) {
  solveGroups(host, problem.a, problem);
}

void solveInLanes(Host& host, const SingularProblem& problem) {
  solveGroups(host, problem.a.first, problem);
}

}  // namespace anywarp::math
