#include "math/blas/kernels/triangles.h"

#include "math/blas/kernels/elementwise.h"
#include "math/blas/kernels/product.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kTrianglesPtx[]{
#embed "blas/triangles.ptx" suffix(, 0)
};

/// With its rows and columns reversed, an upper triangle is a lower one.
void substitute(const Stream& stream, const TriangleBatch& a, const Batch& b) {
  const bool lower = a.triangle == Triangle::Lower;
  const Batch reversed = a.matrices.upsideDown().transposed().upsideDown().transposed();
  launch(stream, {kTrianglesPtx, "substitute", b.type()},
         {piecesOf(b.columns, kLeafOrder), b.count, kLeafOrder},
         SubstituteParameters{(lower ? a.matrices : reversed).elements,
                              (lower ? b : b.upsideDown()).elements, b.shape(),
                              a.diagonal == Diagonal::Unit});
}

}  // namespace

TriangleBatch TriangleBatch::after(Transpose op) const {
  const bool lower = (triangle == Triangle::Lower) != swapsAxes(op);
  return {matrices.after(op), lower ? Triangle::Lower : Triangle::Upper, diagonal};
}

void TriangleBatch::solve(const Stream& stream, const Batch& b) const {
  if (b.isEmpty()) {
    return;
  }
  if (b.rows <= kLeafOrder) {
    substitute(stream, *this, b);
    return;
  }
  struct Range {
    int64_t first;
    int64_t size;
  };
  Range early{0, halfOf(b.rows)};
  Range late{early.size, b.rows - early.size};
  if (triangle == Triangle::Upper) {
    std::swap(early, late);
  }
  const auto part = [&](Range rows, Range columns) {
    return matrices.block(rows.first, columns.first, rows.size, columns.size);
  };
  const auto sides = [&](Range rows) { return b.block(rows.first, 0, rows.size, b.columns); };
  TriangleBatch{part(early, early), triangle, diagonal}.solve(stream, sides(early));
  subtractProduct(stream, part(late, early), sides(early), sides(late));
  TriangleBatch{part(late, late), triangle, diagonal}.solve(stream, sides(late));
}

void TriangleBatch::expand(const Stream& stream, const Batch& to) const {
  const Arrangement parts{Fill::Copy, diagonal == Diagonal::Unit ? Fill::One : Fill::Copy,
                          Fill::Zero};
  arrange(stream, matrices, to, parts.forStored(triangle == Triangle::Lower));
}

void TriangleBatch::assign(const Stream& stream, const Batch& from) const {
  const Arrangement parts{Fill::Copy, diagonal == Diagonal::Unit ? Fill::Keep : Fill::Copy,
                          Fill::Keep};
  arrange(stream, from, matrices, parts.forStored(triangle == Triangle::Lower));
}

}  // namespace anywarp::math
