#include "math/random/distribution.h"

#include <algorithm>
#include <numbers>
#include <numeric>
#include <ranges>

namespace anywarp::math {

template <typename T>
std::array<T, 2> boxMuller(T u, T v) {
  const T radius = std::sqrt(-2 * std::log(u));
  const T angle = 2 * std::numbers::pi_v<T> * v;
  return {radius * std::sin(angle), radius * std::cos(angle)};
}

template std::array<float, 2> boxMuller(float, float);
template std::array<double, 2> boxMuller(double, double);

template <typename T>
T normalQuantile(uint64_t index, int bits) {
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
  return static_cast<T>(index < mirrored ? x : -x);
}

template float normalQuantile(uint64_t, int);
template double normalQuantile(uint64_t, int);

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
  const auto reached = std::ranges::lower_bound(cumulative_, levelOf(word));
  return least_ + static_cast<uint32_t>(reached - cumulative_.begin());
}

std::vector<uint32_t> PoissonTable::thresholds() const {
  std::vector<uint32_t> found;
  for (const double share : cumulative_) {
    if (share >= levelOf(0) && share < levelOf(UINT32_MAX)) {
      const auto words = std::views::iota(int64_t{0}, int64_t{1} << 32);
      found.push_back(*std::ranges::partition_point(
          words, [&](uint32_t word) { return levelOf(word) <= share; }));
    }
  }
  return found;
}

}  // namespace anywarp::math
