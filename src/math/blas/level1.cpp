#include "math/blas/level1.h"

namespace anywarp::math {

const char* Combination::name() const {
  constexpr std::array kNames{"copy", "swap", "scal", "axpy", "rot", "rotm"};
  return kNames[static_cast<size_t>(kind)];
}

const char* Reduction::name() const {
  constexpr std::array kNames{"dot", "nrm2", "asum", "iamax", "iamin"};
  return kNames[static_cast<size_t>(kind)];
}

void copyVector(const Stream& stream, const Vector& from, const Vector& to) {
  dispatch(stream, Combination{CombinationKind::Copy, from, to});
}

void swapVectors(const Stream& stream, const Vector& x, const Vector& y) {
  dispatch(stream, Combination{CombinationKind::Swap, x, y});
}

void scale(const Stream& stream, const Scalar& alpha, const Vector& x) {
  dispatch(stream, Combination{CombinationKind::Scale, x, x, {alpha}});
}

void axpy(const Stream& stream, const Scalar& alpha, const Vector& x, const Vector& y) {
  dispatch(stream, Combination{CombinationKind::Axpy, x, y, {alpha}});
}

void rotate(const Stream& stream, const Vector& x, const Vector& y, const Scalar& cosine,
            const Scalar& sine) {
  dispatch(stream, Combination{CombinationKind::Rotate, x, y, {cosine, sine}});
}

void rotateModified(const Stream& stream, const Vector& x, const Vector& y,
                    const std::array<Scalar, 5>& parameters) {
  dispatch(stream, Combination{CombinationKind::RotateModified, x, y, parameters});
}

void dot(const Stream& stream, bool conjugate, const Vector& x, const Vector& y,
         const Result& result) {
  dispatch(stream, Reduction{ReductionKind::Dot, x, result, y, conjugate});
}

void norm(const Stream& stream, const Vector& x, const Result& result) {
  dispatch(stream, Reduction{ReductionKind::Norm, x, result});
}

void sumMagnitudes(const Stream& stream, const Vector& x, const Result& result) {
  dispatch(stream, Reduction{ReductionKind::Magnitudes, x, result});
}

void findExtreme(const Stream& stream, Extreme extreme, const Vector& x, const Result& result) {
  const auto kind = extreme == Extreme::Largest ? ReductionKind::Largest : ReductionKind::Smallest;
  dispatch(stream, Reduction{kind, x, result});
}

}  // namespace anywarp::math
