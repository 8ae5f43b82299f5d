#include "math/random/distribution.h"

#include <algorithm>
#include <numbers>
#include <numeric>

namespace anywarp::math {
namespace {

template <typename T>
std::array<T, 2> polarNormals(T u, T v) {
  const T radius = std::sqrt(-2 * std::log(u));
  const T angle = 2 * std::numbers::pi_v<T> * v;
  return {radius * std::sin(angle), radius * std::cos(angle)};
}

}  // namespace

std::array<float, 2> boxMuller(float u, float v) { return polarNormals(u, v); }
std::array<double, 2> boxMuller(double u, double v) { return polarNormals(u, v); }

double normalQuantile(uint64_t index, int bits) {
  const uint64_t mirrored = (uint64_t{1} << bits) - 1 - index;
  const double tail = std::ldexp(static_cast<double>(std::min(index, mirrored)) + 0.5, -bits);
  // Abramowitz and Stegun 26.2.22 is within 0.003, and each of Halley's steps cubes the error.
  const double t = std::sqrt(-2 * std::log(tail));
  double x = (2.30753 + 0.27061 * t) / (1 + t * (0.99229 + 0.04481 * t)) - t;
  for (int step = 0; step < 2; ++step) {
    const double density = std::exp(-x * x / 2) * std::numbers::inv_sqrtpi / std::numbers::sqrt2;
    const double newton = (std::erfc(-x / std::numbers::sqrt2) / 2 - tail) / density;
    x -= newton / (1 + x * newton / 2);
  }
  return index < mirrored ? x : -x;
}

PoissonTable::PoissonTable(double mean) {
  // Beyond this there is less than a word can tell.
  const double reach = 8 * std::sqrt(mean) + 16;
  least_ = static_cast<uint32_t>(std::max(mean - reach, 0.0));
  double weight = 1;
  for (uint32_t value = least_; value <= mean + reach; ++value) {
    cumulative_.push_back(weight);
    weight *= mean / (value + 1);
  }
  std::partial_sum(cumulative_.begin(), cumulative_.end(), cumulative_.begin());
}

uint32_t PoissonTable::operator()(uint32_t word) const {
  const double level = (word + 0.5) * 0x1p-32 * cumulative_.back();
  return least_ +
         static_cast<uint32_t>(std::ranges::lower_bound(cumulative_, level) - cumulative_.begin());
}

}  // namespace anywarp::math
