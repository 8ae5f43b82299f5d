#include "math/blas/kernels/elementwise.h"
#include "math/sparse/assemble.h"
#include "math/sparse/kernels/indexing.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kDensePtx[]{
#embed "sparse/dense.ptx" suffix(, 0)
};

/// With a row for each line of that format.
Batch linesOfDense(const Operand& dense, SparseMatrix::Format format) {
  const Batch batch = Batch::of(dense, 1);
  return format == SparseMatrix::Format::Csc ? batch.transposed() : batch;
}

/// Each number, of 64 bits, becomes the sum of those before it.
void launchScan(const Stream& stream, Address numbers, int64_t count) {
  const int64_t runs = piecesOf(count, ScanParameters::kRun);
  const Scratch sums(stream, runs > 1 ? runs * sizeOf(Type::I64) : 0);
  const ScanParameters given{numbers, sums.address(), count};
  if (runs > 1) {
    launchThreads(stream, kDensePtx, "sumRuns", runs, given);
    launchScan(stream, sums.address(), runs);
  }
  launchThreads(stream, kDensePtx, "spreadSums", runs, given);
}

}  // namespace

Verdict SparseToDense::suitsKernels(const Capabilities& /*device*/) const {
  return from.format <= SparseMatrix::Format::Coo
             ? Verdict::yes()
             : Verdict::no("its format is not CSR, CSC or COO");
}

void SparseToDense::launchKernels(const Stream& stream) const {
  const Batch dense = linesOfDense(to, from.format);
  const bool listed = from.format == SparseMatrix::Format::Coo;
  LineParameters pattern = linesOf(from.starts, from.indices, from.base);
  if (listed) {
    pattern.lines = dense.rows;
  } else {
    launchCheckOfStarts(stream, pattern);
  }
  Batch stored = Batch::of(to.matrices.first);
  stored.elements.type = sizeOf(to.type()) == 1 ? Type::I8 : to.type();
  clearBatch(stream, stored);
  launchThreads(stream, kDensePtx, "toDense", pattern.entries,
                ToDenseParameters{pattern, listed, dense.columns, from.values.data,
                                  formOf(to.type()), dense.elements});
}

void DenseToSparse::launchKernels(const Stream& stream) const {
  const SparseMatrix& matrix = to.matrix;
  const Batch dense = linesOfDense(from, matrix.format);
  const int64_t pieces = piecesOf(dense.columns, FromDenseParameters::kPiece);
  const int64_t all = dense.rows * pieces;
  // After the offsets, there is room for a count that goes to the host.
  const Scratch room(stream, (all + 2) * sizeOf(Type::I64));
  Vector total = to.count.place;
  total.data = to.count.onHost ? room.address() + (all + 1) * sizeOf(Type::I64) : total.data;
  FromDenseParameters given{.dense = dense.elements,
                            .form = formOf(from.type()),
                            .lines = dense.rows,
                            .length = dense.columns,
                            .pieces = pieces,
                            .offsets = room.address(),
                            .indices = elementsIfAny(matrix.indices),
                            .lineCounts = elementsIfAny(to.rowCounts),
                            .total = elementsIfAny(total),
                            .values = elementsIfAny(matrix.values).data,
                            .base = matrix.base,
                            .room = matrix.indices.size};
  (matrix.format == SparseMatrix::Format::Coo ? given.owners : given.starts) =
      elementsIfAny(matrix.starts);
  launchThreads(stream, kDensePtx, "countPieces", all + 1, given);
  launchScan(stream, given.offsets, all + 1);
  launchThreads(stream, kDensePtx, "storeLines", given.lines + 1, given);
  if (given.indices.data != 0) {
    launchThreads(stream, kDensePtx, "storePieces", all, given);
  }
  if (to.count.onHost) {
    stream.copyToHost(total, reinterpret_cast<void*>(to.count.place.data));
  }
}

}  // namespace anywarp::math
