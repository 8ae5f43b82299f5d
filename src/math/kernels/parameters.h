// The parts of which kernels' parameters are made. Each kernel takes one struct, and is built for
// each type of arithmetic. Elements have their type at run time, so one kernel serves all forms.
#pragma once

#include <cstdint>

#include "math/element_type.h"

namespace anywarp::math {

inline constexpr int kBlockThreads = 256;

/// A batch of matrices or vectors. It is absent if it has no address.
struct Elements {
  uint64_t data = 0;
  int64_t rowStep = 0;
  int64_t columnStep = 0;
  int64_t stride = 0;
  int64_t start = 0;  // elements from the address to the first one
  Type type{};
  bool listed = false;
  bool conjugated = false;
};

/// Of a batch. A block of an element-wise kernel takes so many rows and columns.
struct Shape {
  static constexpr int kBlockRows = 64;
  static constexpr int kBlockColumns = 16;

  int64_t rows = 0;
  int64_t columns = 0;
  int64_t count = 0;
};

/// It is read from `place`, unless that is absent.
struct Factor {
  Elements place;
  uint64_t known[2]{};  // NOLINT(modernize-avoid-c-arrays): in the type of the arithmetic
};

}  // namespace anywarp::math
