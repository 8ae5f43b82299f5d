#include "math/portable/sparse.h"

#include <bit>

#include "math/host/host.h"
#include "math/portable/blas.h"
#include "math/portable/launch.h"

namespace anywarp::math::portable {

bool multiplyByDense(const Stream& stream, const Scalar& alpha, const SparseOperand& a,
                     const Operand& b, const Scalar& beta, const Operand& c) {
  using Format = SparseMatrix::Format;
  using Layout = SparseProductParameters::Layout;
  const SparseMatrix& matrix = a.matrix;
  const Type type = alpha.known.type();
  const bool listed = matrix.format == Format::Coo;
  const bool byRows = matrix.format == (swapsAxes(a.op) ? Format::Csc : Format::Csr);
  const auto readable = [&](Type it) {
    return (realOf(it) == Type::F64) == (realOf(type) == Type::F64);
  };
  if (c.columns() != 1 || matrix.format > Format::Coo || !isBlasType(type) ||
      matrix.indices.size == 0 || (!byRows && c.type() != type) ||
      !std::ranges::all_of(std::array{matrix.values.type, b.type(), c.type()}, readable)) {
    return false;
  }
  const int64_t lines = listed ? matrix.indices.size : matrix.starts.size - 1;
  const auto meanLength = static_cast<uint64_t>(matrix.indices.size / std::max<int64_t>(lines, 1));
  const Layout compressed = byRows ? Layout::ByRows : Layout::ByColumns;
  SparseProductParameters parameters{
      listed ? Layout::Coordinates : compressed,
      static_cast<int>(std::bit_floor(std::clamp<uint64_t>(meanLength, 1, 32))),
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
  // The kernel takes a list's columns for its starts.
  if (listed && !swapsAxes(a.op)) {
    std::swap(parameters.starts, parameters.indices);
  }
  if (!byRows) {
    // A product with a matrix of no columns scales y, and does not read it if beta is zero.
    const Vectors y{{{type, c.matrices.first.data, 1, c.rows(), parameters.y.rowStep}}};
    portable::gemv(stream, Transpose::No, Scalar::of(type, 0), {{type, 0, c.rows()}}, {}, beta, y,
                   1);
  }
  launch(stream, {Source::Sparse, "sparseProduct", type},
         {piecesOf(lines, kBlockThreads / parameters.ways)}, parameters);
  return true;
}

}  // namespace anywarp::math::portable
