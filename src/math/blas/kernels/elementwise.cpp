#include "math/blas/kernels/elementwise.h"

#include "math/blas/elementwise.h"

namespace anywarp::math {
namespace {

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr char kElementwisePtx[]{
#embed "blas/elementwise.ptx" suffix(, 0)
};

void launchSum(const Stream& stream, const Scalar& alpha, const Batch& a, const Scalar& beta,
               const Batch& b, const Batch& c) {
  const Type type = arithmeticOf(c.type());
  launch(stream, {kElementwisePtx, "addMatrices", type}, c.blocks(),
         AddParameters{a.elements, b.elements, c.elements, c.shape(), factorOf(alpha, type),
                       factorOf(beta, type)});
}

}  // namespace

void arrange(const Stream& stream, const Batch& from, const Batch& to, const Arrangement& parts) {
  launch(stream, {kElementwisePtx, "arrange", arithmeticOf(to.type())}, to.blocks(),
         ArrangeParameters{from.elements, to.elements, to.shape(), parts});
}

void clearBatch(const Stream& stream, Batch to) {
  if (to.elements.data != 0) {
    to.elements.type = to.type() == Type::I32 ? Type::F32 : to.type();
    arrange(stream, {}, to, {Fill::Zero, Fill::Zero, Fill::Zero});
  }
}

void scaleBatch(const Stream& stream, const Scalar& factor, const Batch& batch) {
  if (factor.address != 0 || factor.known.value() != 1.0) {
    launchSum(stream, factor, batch, Scalar::of(batch.type(), 0), batch, batch);
  }
}

Verdict MatrixSum::suitsKernels(const Capabilities& /*device*/) const {
  const Type type = arithmeticOf(alpha.known.type());
  const auto fits = [&](const Operand& operand) {
    return operand.matrices.first.data == 0 ||
           (arithmeticOf(operand.type()) == type && !isInteger(operand.type()) &&
            !is8BitFloat(operand.type()));
  };
  return fits(a) && fits(b) && fits(c) ? Verdict::yes()
                                       : Verdict::no("its kernels lack this mixture of types");
}

void MatrixSum::launchKernels(const Stream& stream) const {
  launchSum(stream, alpha, Batch::of(a, count), beta, Batch::of(b, count), Batch::of(c, count));
}

void DiagonalProduct::launchKernels(const Stream& stream) const {
  const Batch factors = Batch::of(x, 1);
  const Batch result = Batch::of(c);
  launch(stream, {kElementwisePtx, "multiplyElements", c.type}, result.blocks(),
         AddParameters{Batch::of(a).elements,
                       (side == Side::Left ? factors : factors.transposed()).elements,
                       result.elements, result.shape()});
}

}  // namespace anywarp::math
