// Each thread decomposes one small matrix in its local memory, with the code of the host's lanes.
#include "math/kernels/elements.cuh"
#include "math/solver/kernels/parameters.h"
#include "math/solver/lanewise/eigh.h"
#include "math/solver/lanewise/svd.h"

namespace anywarp::math {
namespace {

using lanewise::Grid;
using lanewise::kLongestSide;
using lanewise::Line;

/// Not initialized, as a Complex would be.
template <typename T>
struct Room {
  ANYWARP_LANES Grid<T> grid(int rows, int columns) {
    return {reinterpret_cast<T*>(parts), rows, columns, rows};
  }

  RealOf<T> parts[kLongestSide * kLongestSide * (kIsComplex<T> ? 2 : 1)];
};

template <typename T>
ANYWARP_LANES void fetch(const Elements& from, bool onlyLower, Grid<T> grid) {
  for (int column = 0; column < grid.columns; ++column) {
    for (int row = onlyLower ? column : 0; row < grid.rows; ++row) {
      grid(row, column) = load<T>(from, row, column);
    }
  }
}

/// Stores the values in order, and then the columns that go with them.
template <typename T, typename R = RealOf<T>>
class Results {
 public:
  ANYWARP_LANES Results(const SmallProblemParameters& given, const R* values, bool decreasing)
      : order_(given.columns), failure_(isnan(values[0]) ? values[0] : 0) {
    lanewise::rank(values, order_, places_);
    for (int index = 0; index < order_; ++index) {
      places_[index] = decreasing ? order_ - 1 - places_[index] : places_[index];
      store(memberOf(given.values, threadInGrid()), places_[index], 0, values[index]);
    }
    store(given.info, threadInGrid(), 0, failure_ == 0 ? 0 : given.failureCode);
  }

  ANYWARP_LANES void storeVectors(Grid<T> grid, const Elements& batch) const {
    const Elements to = memberOf(batch, threadInGrid());
    for (int column = 0; column < grid.columns; ++column) {
      const int place = column < order_ ? static_cast<int>(places_[column]) : column;
      for (int row = 0; row < grid.rows; ++row) {
        store(to, row, place, failure_ == 0 ? grid(row, column) : grid(row, column) * failure_);
      }
    }
  }

 private:
  int order_;
  R failure_;
  Line<R> places_;
};

template <typename T>
ANYWARP_LANES void eigh(const SmallProblemParameters& given) {
  if (threadInGrid() < given.count) {
    Room<T> room;
    Line<RealOf<T>> values;
    const Grid<T> a = room.grid(given.rows, given.rows);
    fetch(memberOf(given.a, threadInGrid()), true, a);
    lanewise::eigh(a, given.u.data != 0, values);
    const Results<T> results(given, values, false);
    if (given.u.data != 0) {
      results.storeVectors(a, given.u);
    }
  }
}

template <typename T>
ANYWARP_LANES void svd(const SmallProblemParameters& given) {
  if (threadInGrid() < given.count) {
    Room<T> left;
    Room<T> right;
    Line<RealOf<T>> values;
    const int side = given.v.data != 0 ? given.columns : 0;
    const Grid<T> u = left.grid(given.rows, given.uColumns);
    const Grid<T> v = right.grid(side, side);
    fetch(memberOf(given.a, threadInGrid()), false, left.grid(given.rows, given.columns));
    lanewise::svd(u, given.columns, v, values);
    const Results<T> results(given, values, true);
    if (side > 0) {
      results.storeVectors(u, given.u);
      results.storeVectors(v, given.v);
    }
  }
}

}  // namespace

ANYWARP_KERNELS(eigh, SmallProblemParameters, SmallProblemParameters::kThreads)
ANYWARP_KERNELS(svd, SmallProblemParameters, SmallProblemParameters::kThreads)

}  // namespace anywarp::math
