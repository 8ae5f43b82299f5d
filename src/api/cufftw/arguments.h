#pragma once

#include <cufftw.h>

#include <vector>

#include "api/math/binding.h"
#include "math/fft/transform.h"

namespace anywarp::math::cufftw {

extern const StatusCodes kStatusCodes;

struct Decoder {
  static auto decode(int /*position*/, auto argument) { return argument; }
};

enum class Form { Complex, FromReal, ToReal };

/// As fftw_iodim64.
struct Dimension {
  int64_t size;
  int64_t inputStep;
  int64_t outputStep;
};

struct Plan {
  /// Throws unless it is valid and supported. `real` is Type::F32 or Type::F64.
  Plan(Type real, Form form, const std::vector<Dimension>& dimensions, std::vector<Dimension> batch,
       const void* input, const void* output, int sign);

  /// It waits. The signals may be the host's or the device's.
  void execute(Address input, Address output) const;
  int64_t signals() const;

  Type real;
  Form form;
  FourierTransform transform;    // over one axis of the batch
  std::vector<Dimension> loops;  // its other axes
};

}  // namespace anywarp::math::cufftw
