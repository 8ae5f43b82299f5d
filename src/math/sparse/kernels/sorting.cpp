#include "math/kernels/scratch.h"
#include "math/sparse/assemble.h"
#include "math/sparse/indexing.h"
#include "math/sparse/kernels/indexing.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kSortingPtx[]{
#embed "sparse/sorting.ptx" suffix(, 0)
};

/// `newStarts` gets the offsets of the sorted major indices, if it has a size.
void launchSort(const Stream& stream, SortParameters given, const Vector& newStarts = {}) {
  const int64_t count = given.minor.entries;
  const int64_t bytes = count * static_cast<int64_t>(sizeof(SortEntry));
  const Scratch room(stream, 2 * bytes);
  Address spare = room.address() + bytes;
  given.entries = room.address();
  launchCheckOfStarts(stream, given.minor);
  launchThreads(stream, kSortingPtx, "sortBlocks", count, given);
  for (int64_t run = kBlockThreads; run < count; run *= 2) {
    launchThreads(stream, kSortingPtx, "merge", count,
                  MergeParameters{given.entries, spare, count, run});
    std::swap(given.entries, spare);
  }
  launchThreads(stream, kSortingPtx, "storeSorted", count, given);
  const Vector majors{Type::I32, given.entries, count, sizeof(SortEntry) / sizeof(int32_t)};
  IndexCompression{majors, newStarts, given.minor.base}.launchKernels(stream);
}

}  // namespace

void PairSort::launchKernels(const Stream& stream) const {
  launchSort(stream, {linesOf({}, minor, 0), elementsOf(major), elementsOf(carried)});
}

void RowSort::launchKernels(const Stream& stream) const {
  launchSort(stream, {linesOf(starts, indices, base), {}, elementsOf(carried)});
}

Verdict SparseConversion::suitsKernels(const Capabilities& /*device*/) const {
  if (from.format != SparseMatrix::Format::Csr || to.matrix.format != SparseMatrix::Format::Csc) {
    return Verdict::no("it is not from CSR to CSC");
  }
  return from.starts.size > 0 && to.matrix.values.size <= from.values.size
             ? Verdict::yes()
             : Verdict::no("its matrix has no offsets, or no values");
}

void SparseConversion::launchKernels(const Stream& stream) const {
  launchSort(stream,
             {.minor = linesOf(from.starts, from.indices, from.base),
              .transposes = true,
              .length = from.columns,
              .newIndices = elementsIfAny(to.matrix.indices),
              .values = from.values.data,
              .newValues = elementsIfAny(to.matrix.values).data,
              .form = formOf(from.values.type)},
             to.matrix.starts);
}

}  // namespace anywarp::math
