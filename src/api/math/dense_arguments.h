// The options, matrices and vectors of cuBLAS, which cuBLASLt and cuSOLVER take too. A function
// that makes an operand throws if its sizes are wrong.
#pragma once

#include <cublas_v2.h>

#include "api/math/call.h"
#include "math/stream.h"
#include "math/view.h"

namespace anywarp::math {

Transpose decode(cublasOperation_t op);
Triangle decode(cublasFillMode_t mode);
Diagonal decode(cublasDiagType_t diagonal);
Side decode(cublasSideMode_t side);

Matrix matrix(Type type, const void* data, int64_t rows, int64_t columns, int64_t leading);
inline Matrix square(Type type, const void* data, int64_t order, int64_t leading) {
  return matrix(type, data, order, order, leading);
}
/// The matrix that has these sides after `op`.
Operand operand(Transpose op, Type type, const void* data, int64_t rows, int64_t columns,
                int64_t leading);
/// For a matrix made from an array of addresses.
inline Matrices listed(const Matrix& addresses) { return {addresses, 0, true}; }

/// `lowest` is the last element if the step is negative. A negative size is none.
Vector vector(Type type, const void* lowest, int64_t size, int64_t step = 1);

Scalar scalar(Type type, const void* value, bool onDevice);

/// What the handles of cuBLAS and cuSPARSE both have.
struct StreamAndPointerMode {
  Stream stream;
  bool scalarsOnDevice = false;

  Scalar scalar(Type type, const void* value) const {
    return math::scalar(type, value, scalarsOnDevice);
  }

  Result result(Type type, const void* place, int64_t size = 1) const {
    expect(place != nullptr);
    return {{type, addressOf(place), size}, !scalarsOnDevice};
  }
};

/// The type of a product's alpha and beta. Throws unless cuBLAS multiplies with these types.
Type scaleTypeOf(cublasComputeType_t compute, Type a, Type b, Type c);

/// Integers of the width that the entry point has.
struct Integers {
  // NOLINTBEGIN(google-explicit-constructor)
  Integers(const int* pointer) : type(Type::I32), data(pointer) {}
  Integers(const int64_t* pointer) : type(Type::I64), data(pointer) {}
  // NOLINTEND(google-explicit-constructor)

  Vector vector(int64_t size) const { return {type, addressOf(data), size}; }

  Type type;
  const void* data;
};

}  // namespace anywarp::math
