// LAPACK's reductions by Householder's reflectors, and the orthogonal matrices that they stand for.
//
// Kernels take a batch too, of the size of `info`, whose members follow each other without gaps.
#pragma once

#include "math/dispatch.h"
#include "math/solver/cost.h"

namespace anywarp::math {

/// What a reduction leaves, with a factor in `tau` for each reflector.
struct Reflectors {
  enum class From { Qr, Tridiagonal, BidiagonalLeft, BidiagonalRight };

  From from;
  Matrix vectors;
  Vector tau;
  Triangle triangle = Triangle::Lower;  // of a tridiagonal reduction

  Verdict suitsKernels() const;
};

void tridiagonalize(const Stream& stream, const Reflectors& a, const Vector& diagonal,
                    const Vector& beside, const Vector& info);
void bidiagonalize(const Stream& stream, const Matrix& a, const Vector& diagonal,
                   const Vector& beside, const Vector& leftTau, const Vector& rightTau,
                   const Vector& info);

/// In place. `reduced` is LAPACK's K: the other side of the matrix that was reduced.
struct FormedProduct {
  Reflectors reflectors;
  int64_t reduced;
  Vector info;

  const char* name() const { return "orgqr"; }
  double cost() const { return costInLapack(reflectors.vectors, 1); }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& /*device*/) const { return reflectors.suitsKernels(); }
  void launchKernels(const Stream& stream) const;
};

/// For those of a QR factorization or a tridiagonal reduction.
struct AppliedProduct {
  Reflectors reflectors;
  Side side;
  Transpose op;
  Matrix c;
  Vector info;

  const char* name() const { return "ormqr"; }
  double cost() const { return costInLapack(reflectors.vectors, 1); }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& /*device*/) const { return reflectors.suitsKernels(); }
  void launchKernels(const Stream& stream) const;
};

/// LAPACK's larft, for reflectors in columns.
void formBlockFactor(const Stream& stream, const Reflectors& reflectors, bool backwards,
                     const Matrix& t);

}  // namespace anywarp::math
