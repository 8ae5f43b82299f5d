// cuSOLVER reports the position of a bad argument in `info`, so its sizes carry their positions.
#pragma once

#include <cusolverDn.h>

#include "api/math/binding.h"
#include "api/math/dense_arguments.h"
#include "math/solver/factorizations.h"

namespace anywarp::math::cusolver {

extern const StatusCodes kStatusCodes;
extern const Version kVersionInCuda11;
extern const Version kVersionInCuda12;
extern const Version kVersionInCuda13;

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

/// Where the program wants to know how a call went.
struct Info : Integers {
  Info(const int* info) : Integers(info) {}  // NOLINT(google-explicit-constructor)

  /// Stores the position of the bad argument, if the exception being handled has one.
  static void reportFailure(cusolverDnHandle_t handle, int* info) noexcept;
};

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

struct Decoder {
  static decltype(auto) decode(int position, auto argument) {
    return cusolver::decode(position, argument);
  }
};

Matrix matrix(Type type, const void* data, Given rows, Given columns, Given leading);
inline Matrix square(Type type, const void* data, Given order, Given leading) {
  return matrix(type, data, order, order, leading);
}

/// The 64-bit functions name a type for each operand. `holds` says whether they go with `type`.
void expectTypes(Type type, bool holds);

}  // namespace anywarp::math::cusolver
