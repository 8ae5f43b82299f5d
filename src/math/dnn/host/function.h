#pragma once

#include <array>
#include <cstdint>

#include "math/dnn/portable/function.h"

namespace anywarp::math::dnn {

/// The elements of a matrix. A step of zero repeats them.
template <typename T>
struct Plane {
  T& at(int64_t row, int64_t column) const { return data[row * rowStep + column * columnStep]; }
  Plane from(int64_t row, int64_t column) const { return {&at(row, column), rowStep, columnStep}; }
  Plane transposed() const { return {data, columnStep, rowStep}; }
  // NOLINTNEXTLINE(google-explicit-constructor)
  operator Plane<const T>() const { return {data, rowStep, columnStep}; }

  T* data = nullptr;
  int64_t rowStep = 0;
  int64_t columnStep = 0;
};

/// For floats and doubles. A row of the results is contiguous, and may be one of an operand.
template <typename T>
void applyFunction(const Function& function, const std::array<Plane<const T>, 3>& operands,
                   int64_t rows, int64_t columns, const Plane<T>& results);

}  // namespace anywarp::math::dnn
