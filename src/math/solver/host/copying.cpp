#include "math/solver/host/copying.h"

#include <bit>

#include "math/host/vectorized.h"
#include "math/solver/host/strips.h"

namespace anywarp::math {
namespace {

/// As integers, magnitudes keep their order, and a NaN is above all others.
template <typename Real, typename Bits>
double largestByBits(const HostMatrix& a, std::optional<Triangle> triangle) {
  const int64_t parts = isComplex(a.type) ? 2 : 1;
  Bits result = 0;
  vectorized([&]() ANYWARP_INLINE {
    Bits largest = 0;
    for (int64_t column = 0; column < a.columns; ++column) {
      const int64_t top = triangle == Triangle::Lower ? column : 0;
      const int64_t bottom = triangle == Triangle::Upper ? column + 1 : a.rows;
      const auto* const line = reinterpret_cast<const Real*>(a.address(0, column));
      for (int64_t index = top * parts; index < bottom * parts; ++index) {
        largest = std::max(largest, std::bit_cast<Bits>(std::abs(line[index])));
      }
    }
    result = largest;
  });
  return std::bit_cast<Real>(result);
}

template <typename T>
void copyColumns(const View& from, const HostMatrix& to, decltype(std::real(T{})) factor) {
  constexpr int64_t kTile = 16;
  const bool conjugated = conjugates(from.op);
  const int64_t height = swapsAxes(from.op) ? kTile : to.rows;
  for (int64_t top = 0; top < to.rows; top += height) {
    const int64_t bottom = std::min(to.rows, top + height);
    for (int64_t column = 0; column < to.columns; ++column) {
      const HostVector line = from.column(column);
      T* const result = &to.at<T>(0, column);
      for (int64_t row = top; row < bottom; ++row) {
        result[row] = conjugateIf(conjugated, line.at<T>(row)) * factor;
      }
    }
  }
}

}  // namespace

double largestPart(const HostMatrix& a, std::optional<Triangle> triangle) {
  return realOf(a.type) == Type::F32 ? largestByBits<float, int32_t>(a, triangle)
                                     : largestByBits<double, int64_t>(a, triangle);
}

void copyScaled(Host& host, const View& from, const HostMatrix& to, double factor) {
  forEachStrip(host, 0, to.columns, [&](Host& /*task*/, int64_t first, int64_t width) {
    withBlasType(to.type, [&]<typename T>(T) {
      copyColumns<T>(from.block(0, first, to.rows, width), to.block(0, first, to.rows, width),
                     factor);
    });
  });
}

}  // namespace anywarp::math
