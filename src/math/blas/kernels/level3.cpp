// All of level 3 is general products, but for the small triangles at the leaves of a solution.
#include "math/blas/level3.h"

#include "math/blas/kernels/elementwise.h"
#include "math/blas/kernels/product.h"
#include "math/blas/kernels/triangles.h"

namespace anywarp::math {
namespace {

/// Such operands need not be valid.
bool isKnownToVanish(const Scalar& factor) { return factor.address == 0 && factor.known.isZero(); }

BatchProduct productFrom(Side side, const Batch& square, const Batch& other, const Batch& result) {
  return side == Side::Left ? BatchProduct{square, other, result}
                            : BatchProduct{other, square, result};
}

}  // namespace

void SymmetricProduct::launchKernels(const Stream& stream) const {
  if (isKnownToVanish(alpha) || a.data == 0 || c.size() == 0) {
    scaleBatch(stream, beta, Batch::of(c));
    return;
  }
  const bool hermitian = symmetry == Symmetry::Hermitian;
  const Arrangement parts{Fill::Copy, hermitian ? Fill::RealPart : Fill::Copy,
                          hermitian ? Fill::MirrorConjugate : Fill::Mirror};
  const TemporaryBatch whole(stream, Batch::of(a));
  arrange(stream, Batch::of(a), whole, parts.forStored(triangle == Triangle::Lower));
  BatchProduct product = productFrom(side, whole, Batch::of(b), Batch::of(c));
  product.alpha = alpha;
  product.beta = beta;
  product.launch(stream);
}

void RankUpdate::launchKernels(const Stream& stream) const {
  const bool hermitian = symmetry == Symmetry::Hermitian;
  const Transpose mirror = hermitian ? Transpose::Adjoint : Transpose::Yes;
  const Transpose op = transposed ? mirror : Transpose::No;
  const Batch first = Batch::of(a).after(op);
  const Batch second = terms == Terms::AA ? first : Batch::of(b).after(op);
  BatchProduct product{
      .a = first,
      .b = second.after(mirror),
      .d = Batch::of(c),
      .alpha = alpha,
      .beta = beta,
      .part = triangle == Triangle::Lower ? ProductPart::Lower : ProductPart::Upper,
      .realDiagonal = hermitian};
  product.launch(stream);
  if (terms == Terms::ABAndBA) {
    product.a = second;
    product.b = first.after(mirror);
    product.beta = Scalar::of(c.type, 1);
    product.conjugatesAlpha = hermitian;
    product.launch(stream);
  }
}

void TriangularSolution::launchKernels(const Stream& stream) const {
  const Batch sides = Batch::of(b, count);
  if (!isKnownToVanish(alpha) && a.first.data != 0) {
    const auto triangle =
        TriangleBatch{Batch::of(a, count), factor.triangle, factor.diagonal}.after(factor.op);
    const Transpose turn = factor.side == Side::Left ? Transpose::No : Transpose::Yes;
    triangle.after(turn).solve(stream, sides.after(turn));
  }
  scaleBatch(stream, alpha, sides);
}

void TriangularProduct::launchKernels(const Stream& stream) const {
  if (isKnownToVanish(alpha) || a.data == 0 || c.size() == 0) {
    clearBatch(stream, Batch::of(c));
    return;
  }
  const TemporaryBatch whole(stream, Batch::of(a));
  TriangleBatch{Batch::of(a), factor.triangle, factor.diagonal}.expand(stream, whole);
  const bool inPlace = b.data == c.data;
  const TemporaryBatch copy(stream, whole, b.rows, inPlace ? b.columns : 0);
  copyBatch(stream, Batch::of(b), copy);
  const Batch other = inPlace ? copy.from(0, 0) : Batch::of(b);
  BatchProduct product = productFrom(factor.side, whole.after(factor.op), other, Batch::of(c));
  product.alpha = alpha;
  product.launch(stream);
}

}  // namespace anywarp::math
