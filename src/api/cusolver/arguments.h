// cuSOLVER reports the position of a bad argument in `info`, so its sizes carry their positions.
#pragma once

#include <cusolverDn.h>

#include "api/math/dense_arguments.h"
#include "math/solver/factorizations.h"

namespace anywarp::math::cusolver {

inline constexpr StatusCodes kStatusCodes{
    CUSOLVER_STATUS_INVALID_VALUE,    CUSOLVER_STATUS_NOT_INITIALIZED,
    CUSOLVER_STATUS_ALLOC_FAILED,     CUSOLVER_STATUS_NOT_SUPPORTED,
    CUSOLVER_STATUS_EXECUTION_FAILED, CUSOLVER_STATUS_INTERNAL_ERROR};

struct Handle {
  Stream stream;

  // The program can read these back, and they change no result.
  cusolverDeterministicMode_t determinism = CUSOLVER_DETERMINISTIC_RESULTS;
  cusolverMathMode_t mathMode = CUSOLVER_DEFAULT_MATH;
};

/// An integer or an option that the program passed.
struct Given {
  int64_t value;
  int position;

  operator int64_t() const { return value; }  // NOLINT(google-explicit-constructor)
  /// Throws unless it is in the range.
  int64_t within(int64_t least, int64_t most = INT64_MAX) const;
};

[[noreturn]] void rejectArgument(int position, std::string_view reason);
/// Stores the position in `info`, if the exception being handled has one.
void reportBadArgument(cusolverDnHandle_t handle, int* info) noexcept;

Handle& decode(int position, cusolverDnHandle_t handle);
/// Whether vectors are wanted.
bool decode(int position, cusolverEigMode_t mode);
Triangle decode(int position, cublasFillMode_t mode);
Transpose decode(int position, cublasOperation_t op);
Diagonal decode(int position, cublasDiagType_t diagonal);
Side decode(int position, cublasSideMode_t side);
inline Type decode(int /*position*/, cudaDataType type) { return math::decode(type); }

template <typename T>
auto decode(int position, T argument) {
  if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
    return Given{static_cast<int64_t>(argument), position};
  } else {
    return argument;
  }
}

inline Handle& decode(cusolverDnHandle_t handle) { return decode(0, handle); }

Matrix matrix(Type type, const void* data, Given rows, Given columns, Given leading);
inline Matrix square(Type type, const void* data, Given order, Given leading) {
  return matrix(type, data, order, order, leading);
}

/// The 64-bit functions name a type for each operand. `holds` says whether they go with `type`.
void expectTypes(Type type, bool holds);

}  // namespace anywarp::math::cusolver
