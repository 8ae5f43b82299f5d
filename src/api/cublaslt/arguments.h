#pragma once

#include <cublasLt.h>

#include "api/cublas/arguments.h"
#include "api/cublaslt/descriptor.h"
#include "api/math/binding.h"

namespace anywarp::math::cublaslt {

extern const StatusCodes kStatusCodes;
extern const Version kVersionInCuda12;
extern const Version kVersionInCuda13;

/// A program may pass a handle of cuBLAS for one of cuBLASLt.
using cublas::Handle;

/// A descriptor holds any type, and a product then says whether it is supported.
struct DataType {
  operator Type() const { return math::decode(value); }  // NOLINT(google-explicit-constructor)

  cudaDataType value;
};

template <typename T>
T decode(T argument) {
  return argument;
}
inline DataType decode(cudaDataType type) { return {type}; }
Handle& decode(cublasLtHandle_t handle);

struct Decoder {
  static decltype(auto) decode(int /*position*/, auto argument) {
    return cublaslt::decode(argument);
  }
};

}  // namespace anywarp::math::cublaslt
