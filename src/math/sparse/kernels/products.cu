// The product of a sparse matrix and a vector. By rows, threads share a row's sum. In the other
// layouts y is scaled first, and each term is added to it atomically.
#include "math/kernels/elements.cuh"
#include "math/sparse/kernels/parameters.h"

namespace anywarp::math {
namespace {

using Layout = SparseProductParameters::Layout;

/// From zero, and below the limit.
ANYWARP_LANES int64_t checkedIndex(const SparseProductParameters& given, const Elements& indices,
                                   int64_t at, int64_t limit) {
  const int64_t index = load<int64_t>(indices, at) - given.base;
  if (index < 0 || index >= limit) {
    __trap();
  }
  return index;
}

template <typename T>
ANYWARP_LANES void addAtomically(const Elements& y, int64_t row, T term) {
  auto* const parts = reinterpret_cast<RealOf<T>*>(&storedAt<T>(y.data, indexOf(y, row, 0)));
  atomicAdd(parts, partsOf(term).real);
  if constexpr (kIsComplex<T>) {
    atomicAdd(parts + 1, term.imaginary);
  }
}

template <typename T>
ANYWARP_LANES void sparseProduct(const SparseProductParameters& given) {
  const T alpha = valueOf<T>(given.alpha);
  const bool byRows = given.layout == Layout::ByRows;
  const bool listed = given.layout == Layout::Coordinates;
  const int way = threadIdx.x % given.ways;
  const int64_t line =
      int64_t{blockIdx.x} * (kBlockThreads / given.ways) + threadIdx.x / given.ways;
  T sum{};
  if (line < given.lines) {
    const int64_t first =
        listed ? line : checkedIndex(given, given.starts, line, given.entries + 1);
    const int64_t end =
        listed ? line + 1 : checkedIndex(given, given.starts, line + 1, given.entries + 1);
#pragma unroll 1
    for (int64_t entry = first + way; entry < end; entry += given.ways) {
      const int64_t index =
          checkedIndex(given, given.indices, entry, byRows ? given.columns : given.rows);
      const int64_t column = byRows   ? index
                             : listed ? checkedIndex(given, given.starts, entry, given.columns)
                                      : line;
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

}  // namespace

ANYWARP_KERNELS(sparseProduct, SparseProductParameters, kBlockThreads)

}  // namespace anywarp::math
