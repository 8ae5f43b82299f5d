#pragma once

#include <cublasLt.h>

#include "api/cublas/arguments.h"
#include "api/cublaslt/descriptor.h"
#include "api/math/binding.h"

namespace anywarp::math::cublaslt {

extern const StatusCodes kStatusCodes;
extern const Version kVersionInCuda11;
extern const Version kVersionInCuda12;
extern const Version kVersionInCuda13;

/// A program may pass a handle of cuBLAS for one of cuBLASLt.
using cublas::Handle;

/// A descriptor holds any type, and a product then says whether it is supported.
struct DataType {
  operator Type() const {  // NOLINT(google-explicit-constructor)
    if (value == CUDA_R_8F_E4M3 || value == CUDA_R_8F_E5M2) {
      return value == CUDA_R_8F_E4M3 ? Type::E4M3 : Type::E5M2;
    }
    return math::decode(value);
  }
  Type orIfUnset(Type otherwise) const { return static_cast<int>(value) == -1 ? otherwise : *this; }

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
