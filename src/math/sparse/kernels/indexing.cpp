#include "math/sparse/kernels/indexing.h"

#include "math/sparse/indexing.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kIndexingPtx[]{
#embed "sparse/indexing.ptx" suffix(, 0)
};

}  // namespace

ValueForm formOf(Type type) {
  const auto bytes = static_cast<int>(sizeOf(realOf(type)));
  const uint64_t sign = isInteger(type) ? 0 : uint64_t{1} << (8 * bytes - 1);
  return {bytes, isComplex(type) ? 2 : 1, ~sign};
}

Elements elementsIfAny(const Vector& vector) {
  return vector.size > 0 ? elementsOf(vector) : Elements{};
}

LineParameters linesOf(const Vector& starts, const Vector& indices, int64_t base) {
  return {elementsIfAny(starts), elementsOf(indices), starts.size - 1, indices.size, base};
}

void launchCheckOfStarts(const Stream& stream, const LineParameters& lines) {
  launchThreads(stream, kIndexingPtx, "checkStarts", lines.lines + 1, lines);
}

void SparseMove::launchKernels(const Stream& stream) const {
  launchThreads(
      stream, kIndexingPtx, "move", sparse.values.size,
      MoveParameters{elementsOf(sparse.indices), sparse.values.data, dense.data, formOf(dense.type),
                     sparse.values.size, sparse.base, sparse.size, scatters});
}

void IdentityPermutation::launchKernels(const Stream& stream) const {
  launchThreads(stream, kIndexingPtx, "countUp", indices.size, linesOf({}, indices, 0));
}

void IndexCompression::launchKernels(const Stream& stream) const {
  launchThreads(stream, kIndexingPtx, "compress", starts.size, linesOf(starts, indices, base));
}

void IndexExpansion::launchKernels(const Stream& stream) const {
  const LineParameters lines = linesOf(starts, indices, base);
  launchCheckOfStarts(stream, lines);
  launchThreads(stream, kIndexingPtx, "expand", lines.entries, lines);
}

}  // namespace anywarp::math
