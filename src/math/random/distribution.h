// Turns random words into numbers of a distribution.
#pragma once

#include <array>
#include <vector>

#include "math/type.h"

namespace anywarp::math {

struct Distribution {
  enum class Shape { Bits, Uniform, Normal, LogNormal, Poisson };

  Shape shape;
  Type type;  // I32 or I64 for what is unsigned
  double mean = 0;
  double deviation = 1;

  bool isNormal() const { return shape == Shape::Normal || shape == Shape::LogNormal; }

  template <typename T>
  T fromStandardNormal(T value) const {
    value = static_cast<T>(mean) + static_cast<T>(deviation) * value;
    return shape == Shape::LogNormal ? std::exp(value) : value;
  }
};

/// These are in (0, 1].
inline float uniformFloat(uint32_t word) { return static_cast<float>(word) * 0x1p-32F + 0x1p-33F; }
inline double uniformDouble(uint32_t word) { return (word + 1.0) * 0x1p-32; }
inline double uniformDouble(uint64_t bits53) {
  return static_cast<double>(bits53) * 0x1p-53 + 0x1p-54;
}

/// Two independent standard normal numbers from two uniform ones.
std::array<float, 2> boxMuller(float u, float v);
std::array<double, 2> boxMuller(double u, double v);

/// The standard normal quantile of the middle of interval `index`, of 2^`bits` equal ones.
double normalQuantile(uint64_t index, int bits);

/// Inverts the distribution function, so one word gives one number, from any generator.
class PoissonTable {
 public:
  explicit PoissonTable(double mean);

  uint32_t operator()(uint32_t word) const;

 private:
  uint32_t least_;
  std::vector<double> cumulative_;
};

}  // namespace anywarp::math
