// The product of a sparse matrix and dense ones. By rows, threads share a row's sum. In the other
// layouts y is scaled first, and each term is added to it atomically.
#include "math/sparse/kernels/entries.cuh"
#include "math/sparse/kernels/parameters.h"

namespace anywarp::math {
namespace {

using Layout = SparseProductParameters::Layout;

template <typename T>
ANYWARP_LANES void addAtomically(const Elements& y, int64_t row, T term) {
  auto* const parts = reinterpret_cast<RealOf<T>*>(&storedAt<T>(y.data, indexOf(y, row, 0)));
  atomicAdd(parts, partsOf(term).real);
  if constexpr (kIsComplex<T>) {
    atomicAdd(parts + 1, term.imaginary);
  }
}

template <typename T>
ANYWARP_LANES void multiplyVector(const SparseProductParameters& given, bool isThere) {
  const T alpha = valueOf<T>(given.alpha);
  const bool byRows = given.layout == Layout::ByRows;
  const bool listed = given.layout == Layout::Coordinates;
  const int way = threadIdx.x % given.ways;
  const int sharers = given.ways * given.width;
  const int64_t line = isThere
                           ? int64_t{blockIdx.x} * (kBlockThreads / sharers) + threadIdx.x / sharers
                           : given.lines;
  T sum{};
  if (line < given.lines) {
    const int64_t first =
        listed ? line : checkedIndex(given.starts, line, given.base, given.entries + 1);
    const int64_t end =
        listed ? line + 1 : checkedIndex(given.starts, line + 1, given.base, given.entries + 1);
#pragma unroll 1
    for (int64_t entry = first + way; entry < end; entry += given.ways) {
      const int64_t index =
          checkedIndex(given.indices, entry, given.base, byRows ? given.columns : given.rows);
      int64_t column = byRows ? index : line;
      if (!byRows && listed) {
        column = checkedIndex(given.starts, entry, given.base, given.columns);
      }
      const T term = load<T>(given.values, entry) * load<T>(given.x, column);
      if (byRows) {
        sum = sum + term;
      } else {
        addAtomically(given.y, index, alpha * term);
      }
    }
  }
  if (byRows) {
    sum = sumWays(sum, way, given.ways, 1);
    if (way == 0 && line < given.lines) {
      accumulate(given.y, line, alpha, sum, valueOf<T>(given.beta));
    }
  }
}

/// Each row of blocks takes some columns of a member. Either `ways` or `width` is 1.
template <typename T>
ANYWARP_LANES void sparseProduct(const SparseProductParameters& given) {
  const int64_t strips = (given.vectors + given.width - 1) / given.width;
  for (int64_t task = blockIdx.y; task < strips * given.count; task += gridDim.y) {
    const int64_t vector = task % strips * given.width + threadIdx.x % given.width;
    SparseProductParameters own = given;
    const int64_t member = task / strips;
    own.starts = memberOf(given.starts, member);
    own.indices = memberOf(given.indices, member);
    own.values = memberOf(given.values, member);
    own.x = memberOf(given.x, member);
    own.y = memberOf(given.y, member);
    own.x.start = indexOf(own.x, 0, vector);
    own.y.start = indexOf(own.y, 0, vector);
    multiplyVector<T>(own, vector < given.vectors);
  }
}

}  // namespace

ANYWARP_KERNELS(sparseProduct, SparseProductParameters, kBlockThreads)

}  // namespace anywarp::math
