#include <bit>

#include "math/blas/kernels/elementwise.h"
#include "math/sparse/kernels/parameters.h"
#include "math/sparse/products.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kSparseProductsPtx[]{
#embed "sparse/products.ptx" suffix(, 0)
};

/// If not, threads add their terms to the result, which must have the type of the arithmetic.
bool isStoredByRows(const SparseOperand& a) {
  return a.matrix.format ==
         (swapsAxes(a.op) ? SparseMatrix::Format::Csc : SparseMatrix::Format::Csr);
}

}  // namespace

Verdict SparseDenseProduct::suitsKernels(const Capabilities& /*device*/) const {
  const Type type = alpha.known.type();
  if (a.matrix.format > SparseMatrix::Format::Coo) {
    return Verdict::no("its format is not CSR, CSC or COO");
  }
  if (a.matrix.indices.size == 0) {
    return Verdict::no("its matrix has no entries");
  }
  const auto readable = [&](Type it) {
    return (realOf(it) == Type::F64) == (realOf(type) == Type::F64);
  };
  if (!isBlasType(type) || (!isStoredByRows(a) && c.type() != type) ||
      !std::ranges::all_of(std::array{a.matrix.values.type, b.type(), c.type()}, readable)) {
    return Verdict::no("no kernel has its mix of types");
  }
  return Verdict::yes();
}

void SparseDenseProduct::launchKernels(const Stream& stream) const {
  using Layout = SparseProductParameters::Layout;
  const SparseMatrix& matrix = a.matrix;
  const Type type = alpha.known.type();
  const bool listed = matrix.format == SparseMatrix::Format::Coo;
  const bool byRows = isStoredByRows(a);
  const int64_t lines = listed ? matrix.indices.size : matrix.starts.size - 1;
  const int64_t meanLength = matrix.indices.size / std::max<int64_t>(lines, 1);
  const bool sideBySide = c.columns() > 1 && elementsOf(b).columnStep == 1;
  const auto upToAWarp = [](int64_t wanted) {
    return static_cast<int>(std::bit_floor(std::clamp<uint64_t>(wanted, 1, 32)));
  };
  const Layout compressed = byRows ? Layout::ByRows : Layout::ByColumns;
  SparseProductParameters parameters{listed ? Layout::Coordinates : compressed,
                                     upToAWarp(sideBySide ? 1 : meanLength),
                                     upToAWarp(sideBySide ? c.columns() : 1),
                                     c.columns(),
                                     count,
                                     lines,
                                     matrix.indices.size,
                                     matrix.base,
                                     a.rows(),
                                     a.columns(),
                                     elementsOf(matrix.starts),
                                     elementsOf(matrix.indices),
                                     elementsOf(matrix.values),
                                     elementsOf(b),
                                     elementsOf(c),
                                     factorOf(alpha, type),
                                     factorOf(beta, type)};
  parameters.values.conjugated = conjugates(a.op);
  if (matrix.count > 1) {
    parameters.starts.stride = matrix.strides[0];
    parameters.indices.stride = matrix.strides[1];
    parameters.values.stride = matrix.strides[2];
  }
  // The kernel takes a list's columns for its starts.
  if (listed && !swapsAxes(a.op)) {
    std::swap(parameters.starts, parameters.indices);
  }
  if (!byRows) {
    scaleBatch(stream, beta, Batch::of(c, count));
  }
  launch(stream, {kSparseProductsPtx, "sparseProduct", type},
         {piecesOf(lines, kBlockThreads / parameters.ways / parameters.width),
          count * piecesOf(c.columns(), parameters.width)},
         parameters);
}

}  // namespace anywarp::math
