// Operations on vectors, of any type and length. Types narrower than float are computed in float.
#pragma once

#include "math/blas/kinds.h"
#include "math/dispatch.h"

namespace anywarp::math {

/// Makes each element of x, of y or of both from the elements of both at that index.
struct Combination {
  CombinationKind kind;
  Vector x;
  Vector y;  // x again, if it is only scaled
  std::array<Scalar, 5> factors{};

  const char* name() const;
  double cost() const { return x.size; }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

/// One number from x, or for a dot product from x and y.
struct Reduction {
  ReductionKind kind;
  Vector x;
  Result result;
  Vector y{};
  bool conjugate = false;  // of x

  const char* name() const;
  double cost() const { return x.size; }
  bool returnsToHost() const { return result.onHost; }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

void copyVector(const Stream& stream, const Vector& from, const Vector& to);
void swapVectors(const Stream& stream, const Vector& x, const Vector& y);
void scale(const Stream& stream, const Scalar& alpha, const Vector& x);
void axpy(const Stream& stream, const Scalar& alpha, const Vector& x, const Vector& y);

void rotate(const Stream& stream, const Vector& x, const Vector& y, const Scalar& cosine,
            const Scalar& sine);
void rotateModified(const Stream& stream, const Vector& x, const Vector& y,
                    const std::array<Scalar, 5>& parameters);
/// BLAS's rotg and rotmg. The results hold their inputs too.
void makeRotation(const Stream& stream, const std::array<Result, 4>& abcs);
void makeModifiedRotation(const Stream& stream, const std::array<Result, 3>& d1d2x1,
                          const Scalar& y1, const Result& parameters);

// Their results do not depend on the number of threads.
void dot(const Stream& stream, bool conjugate, const Vector& x, const Vector& y,
         const Result& result);
void norm(const Stream& stream, const Vector& x, const Result& result);
void sumMagnitudes(const Stream& stream, const Vector& x, const Result& result);

enum class Extreme { Largest, Smallest };
/// The first such element, counted from 1.
void findExtreme(const Stream& stream, Extreme extreme, const Vector& x, const Result& result);

}  // namespace anywarp::math
