#include "api/math/dense_arguments.h"

#include <climits>

namespace anywarp::math {
namespace {

enum class Arithmetic { Half, Single, Double, Integer };

Arithmetic arithmeticFor(cublasComputeType_t compute) {
  // Programs written before CUDA 11 pass a data type.
  switch (static_cast<int>(compute)) {
    case CUDA_R_16F:
    case CUBLAS_COMPUTE_16F:
    case CUBLAS_COMPUTE_16F_PEDANTIC:
      return Arithmetic::Half;
    case CUDA_R_32F:
    case CUDA_C_32F:
    case CUBLAS_COMPUTE_32F:
    case CUBLAS_COMPUTE_32F_PEDANTIC:
    case CUBLAS_COMPUTE_32F_FAST_16F:
    case CUBLAS_COMPUTE_32F_FAST_16BF:
    case CUBLAS_COMPUTE_32F_FAST_TF32:
    case CUBLAS_COMPUTE_32F_EMULATED_16BFX9:
      return Arithmetic::Single;
    case CUDA_R_64F:
    case CUDA_C_64F:
    case CUBLAS_COMPUTE_64F:
    case CUBLAS_COMPUTE_64F_PEDANTIC:
    case CUBLAS_COMPUTE_64F_EMULATED_FIXEDPOINT:
      return Arithmetic::Double;
    case CUDA_R_32I:
    case CUBLAS_COMPUTE_32I:
    case CUBLAS_COMPUTE_32I_PEDANTIC:
      return Arithmetic::Integer;
    default:
      fail(Status::InvalidValue, "{} is not a compute type", static_cast<int>(compute));
  }
}

struct ProductTypes {
  Arithmetic arithmetic;
  Type inputs;
  Type output;
  Type scale;
};

constexpr auto kProductTypes = std::to_array<ProductTypes>({
    {Arithmetic::Half, Type::F16, Type::F16, Type::F16},
    {Arithmetic::Integer, Type::I8, Type::I32, Type::I32},
    {Arithmetic::Integer, Type::I8, Type::I8, Type::F32},
    {Arithmetic::Single, Type::F32, Type::F32, Type::F32},
    {Arithmetic::Single, Type::F16, Type::F16, Type::F32},
    {Arithmetic::Single, Type::F16, Type::F32, Type::F32},
    {Arithmetic::Single, Type::BF16, Type::BF16, Type::F32},
    {Arithmetic::Single, Type::BF16, Type::F32, Type::F32},
    {Arithmetic::Single, Type::I8, Type::F32, Type::F32},
    {Arithmetic::Single, Type::C32, Type::C32, Type::C32},
    {Arithmetic::Single, Type::CI8, Type::C32, Type::C32},
    {Arithmetic::Double, Type::F64, Type::F64, Type::F64},
    {Arithmetic::Double, Type::C64, Type::C64, Type::C64},
});

}  // namespace

Transpose decode(cublasOperation_t op) {
  return choose("operation", op, {Transpose::No, Transpose::Yes, Transpose::Adjoint});
}

Triangle decode(cublasFillMode_t mode) {
  return choose("fill mode", mode, {Triangle::Lower, Triangle::Upper});
}

Diagonal decode(cublasDiagType_t diagonal) {
  return choose("diagonal type", diagonal, {Diagonal::Stored, Diagonal::Unit});
}

Side decode(cublasSideMode_t side) { return choose("side", side, {Side::Left, Side::Right}); }

Matrix matrix(Type type, const void* data, int64_t rows, int64_t columns, int64_t leading) {
  expectSizes({rows, columns});
  if (leading < std::max<int64_t>(rows, 1)) {
    fail(Status::InvalidValue, "a leading dimension of {} is too small for {} rows", leading, rows);
  }
  if (std::max(leading, columns) > INT_MAX) {
    fail(Status::NotSupported, "a matrix has a side of 2^31 elements or more");
  }
  return {type, addressOf(data), rows, columns, leading};
}

Operand operand(Transpose op, Type type, const void* data, int64_t rows, int64_t columns,
                int64_t leading) {
  if (swapsAxes(op)) {
    std::swap(rows, columns);
  }
  return {{matrix(type, data, rows, columns, leading)}, op};
}

Vector vector(Type type, const void* lowest, int64_t size, int64_t step) {
  size = std::max<int64_t>(size, 0);
  const int64_t first = step < 0 && size > 0 ? (1 - size) * step : 0;
  return {type, addressOf(lowest) + first * sizeOf(type), size, step};
}

Scalar scalar(Type type, const void* value, bool onDevice) {
  if (value == nullptr) {
    fail(Status::InvalidValue, "the pointer to a scalar is null");
  }
  return onDevice ? Scalar{Number::of(type, 0), addressOf(value)} : Scalar{Number(type, value)};
}

Type scaleTypeOf(cublasComputeType_t compute, Type a, Type b, Type c) {
  const Arithmetic arithmetic = arithmeticFor(compute);
  for (const ProductTypes& types : kProductTypes) {
    if (types.arithmetic == arithmetic && types.inputs == a && a == b && types.output == c) {
      return types.scale;
    }
  }
  fail(Status::NotSupported,
       "there is no product of data types {} and {} into {} in compute type {}",
       static_cast<int>(encode(a)), static_cast<int>(encode(b)), static_cast<int>(encode(c)),
       static_cast<int>(compute));
}

}  // namespace anywarp::math
