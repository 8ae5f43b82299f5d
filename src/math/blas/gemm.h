// The general matrix product, in every form that cuBLAS and cuBLASLt have.
#pragma once

#include <optional>

#include "math/blas/kinds.h"
#include "math/blas/scaling.h"
#include "math/dispatch.h"
#include "math/view.h"

namespace anywarp::math {

/// What is done to a real product before it is stored. Absent parts have no address.
struct Epilogue {
  using Activation = EpilogueActivation;
  enum class Summed { D, A, B };

  Matrices bias;  // a column, added to each of the product's
  Activation activation = Activation::None;
  /// An activation writes it, and its gradient reads it: for GELU its input, and for ReLU a bit for
  /// each element, in bytes.
  Matrices auxiliary;
  Matrices biasGradient;  // a column, with the sums of the rows of D or A, or of B's columns
  Summed summed = Summed::D;
};

/// D = epilogue(alpha A B + beta C). C may be D. An operand whose factor is zero is not read.
struct Gemm {
  Operand a;
  Operand b;
  Operand c;
  Operand d;
  int64_t count = 1;
  Scalar alpha;
  Scalar beta;
  /// Columns with a factor for each row. They multiply the scalars.
  Matrices rowAlphas;
  Matrices rowBetas;
  Epilogue epilogue;
  std::optional<Scaling> scaling;  // if and only if A and B are 8-bit floats
  bool allowsTf32 = false;

  const char* name() const { return "gemm"; }
  double cost() const { return 1.0 * count * d.matrices.first.size() * (a.columns() + 1); }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

/// Types narrower than float are multiplied and summed in float. Integers are exact.
void gemm(const Stream& stream, const Gemm& product);

}  // namespace anywarp::math
