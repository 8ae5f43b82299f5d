#include "math/solver/kernels/householder.h"

#include "math/blas/kernels/elementwise.h"
#include "math/blas/kernels/product.h"
#include "math/solver/kernels/panels.h"
#include "math/solver/reflectors.h"

namespace anywarp::math {
namespace {

/// Those that are known already are applied so many at a time.
constexpr int64_t kReflectorsInBlock = 64;

Batch gapless(const Matrix& first, int64_t count) {
  return Batch::of(Matrices{first, first.leading * first.columns}, count);
}

ReflectorBatch batchOf(const Reflectors& reflectors, int64_t count) {
  return {gapless(reflectors.vectors, count), Batch::of(reflectors.tau, count)};
}

}  // namespace

BlockReflector::BlockReflector(const Stream& stream, const ReflectorBatch& reflectors)
    : stream_(stream),
      v_(stream, reflectors.vectors.left(reflectors.size())),
      t_(stream, v_, v_.columns, v_.columns),
      y_(stream, v_) {
  arrange(stream, reflectors.vectors, v_, {Fill::Copy, Fill::One, Fill::Zero});
  const Batch products = y_.top(y_.columns);
  launchProduct(stream, v_.adjoint(), v_, products);
  launchBlockFactor(stream, products, reflectors.tau, t_);
  launchProduct(stream, v_, t_, y_);
}

void BlockReflector::apply(const Batch& c, bool adjoint) const {
  const TemporaryBatch along(stream_, c, v_.columns, c.columns);
  launchProduct(stream_, (adjoint ? y_ : v_).adjoint(), c, along);
  subtractProduct(stream_, adjoint ? v_ : y_, along, c);
}

ReflectorBatch ReflectorBatch::slice(int64_t first, int64_t most) const {
  const int64_t count = std::min(most, size() - first);
  return {vectors.from(first, first).left(count), tau.block(first, 0, count, 1)};
}

void ReflectorBatch::factor(const Stream& stream) const {
  for (int64_t first = 0; first < size(); first += kLeafOrder) {
    const ReflectorBatch panel = slice(first, kLeafOrder);
    const int64_t width = std::min<int64_t>(kLeafOrder, vectors.columns - first);
    factorQrPanel(stream, panel.vectors.left(width), panel.tau);
    panel.apply(stream, vectors.from(first, first + width), true);
  }
}

void ReflectorBatch::apply(const Stream& stream, const Batch& c, bool adjoint) const {
  const int64_t blocks = c.isEmpty() ? 0 : piecesOf(size(), kReflectorsInBlock);
  for (int64_t step = 0; step < blocks; ++step) {
    const int64_t first = (adjoint ? step : blocks - 1 - step) * kReflectorsInBlock;
    BlockReflector(stream, slice(first, kReflectorsInBlock)).apply(c.from(first, 0), adjoint);
  }
}

void ReflectorBatch::form(const Stream& stream, const Batch& q) const {
  makeIdentity(stream, q);
  for (int64_t block = piecesOf(size(), kReflectorsInBlock) - 1; block >= 0; --block) {
    const int64_t first = block * kReflectorsInBlock;
    slice(first, kReflectorsInBlock).apply(stream, q.from(first, first));
  }
}

Verdict Reflectors::suitsKernels() const {
  return from == From::Qr ? Verdict::yes() : Verdict::no("its reflectors are not those of QR");
}

void FormedProduct::launchKernels(const Stream& stream) const {
  const ReflectorBatch given = batchOf(reflectors, info.size);
  const TemporaryBatch vectors(stream, given.vectors.left(given.size()));
  copyBatch(stream, given.vectors, vectors);
  ReflectorBatch{vectors, given.tau}.form(stream, given.vectors);
  clearBatch(stream, Batch::of(info, info.size));
}

void AppliedProduct::launchKernels(const Stream& stream) const {
  const ReflectorBatch q = batchOf(reflectors, info.size);
  const bool adjoint = op != Transpose::No;
  if (side == Side::Left) {
    q.apply(stream, gapless(c, info.size), adjoint);
  } else {
    ReflectorBatch{q.vectors.conjugated(), q.tau.conjugated()}.apply(
        stream, gapless(c, info.size).transposed(), !adjoint);
  }
  clearBatch(stream, Batch::of(info, info.size));
}

}  // namespace anywarp::math
