#include <numbers>
#include <numeric>

#include "workload.h"

namespace bench {
namespace {

void empty(Workload& work) {
  work.output<float>(1);
  work.cover({32}, {32});
}

void saxpy(Workload& work) {
  constexpr int kCount = sized(32 << 20, 1 << 18);
  constexpr float kFactor = 0.5F;
  const auto initial = [](size_t i) { return randomFraction(i); };
  work.value(kCount);
  work.value(kFactor);
  const auto x = work.fractions(kCount);
  const auto y = work.input<float>(kCount, initial, Argument::Kind::Output);
  work.cover({kCount});
  work.bytesMoved += y.size_bytes();
  work.expect(y, [=](size_t i) { return kFactor * x[i] + initial(i); }, {1e-6});
  work.native = [=, x = x.data(), y = y.data()] {
#pragma omp parallel for
    for (int i = 0; i < kCount; ++i) {
      y[i] = kFactor * x[i] + y[i];
    }
  };
}

void saxpyGridStride(Workload& work) {
  saxpy(work);
  work.grid = {sized(256U, 2U), 1, 1};
}

void blackScholes(Workload& work) {
  constexpr int kCount = sized(4 << 20, 1 << 16);
  constexpr float kRate = 0.02F;
  constexpr float kVolatility = 0.3F;
  work.value(kCount);
  const auto prices = work.fractions(kCount, 5, 30);
  const auto strikes = work.fractions(kCount, 1, 100);
  const auto years = work.fractions(kCount, 0.25F, 10);
  const auto calls = work.output<float>(kCount);
  const auto puts = work.output<float>(kCount);
  work.value(kRate);
  work.value(kVolatility);
  work.cover({kCount});
  const auto discounted = [=](size_t i) { return strikes[i] * std::exp(-kRate * years[i]); };
  const auto call = [=](size_t i) {
    const auto normal = [](double d) { return std::erfc(-d / std::numbers::sqrt2) / 2; };
    const double spread = kVolatility * std::sqrt(years[i]);
    const double d1 = std::log(prices[i] / discounted(i)) / spread + spread / 2;
    return prices[i] * normal(d1) - discounted(i) * normal(d1 - spread);
  };
  work.expect(calls, call, {1e-4, 7});
  work.expect(puts, [=](size_t i) { return call(i) - prices[i] + discounted(i); }, {1e-4, 7});
}

void nbody(Workload& work) {
  constexpr int kCount = sized(8192, 1024);
  work.value(kCount);
  const auto bodies = work.fractions(4 * kCount);
  const auto accelerations = work.output<float>(4 * kCount);
  work.cover({kCount});
  work.floatOperations = 19.0 * kCount * kCount;
  const auto expected = [=](size_t i) {
    const size_t self = i / 4 * 4;
    double sum = 0;
    for (size_t other = 0; other < bodies.size() && i % 4 != 3; other += 4) {
      double squared = 0.01;
      for (size_t axis = 0; axis < 3; ++axis) {
        squared += std::pow(bodies[other + axis] - bodies[self + axis], 2);
      }
      sum += (bodies[other + i % 4] - bodies[i]) * bodies[other + 3] / squared / std::sqrt(squared);
    }
    return sum;
  };
  work.expect(accelerations, expected, {5e-3, 37});
}

void reduction(Workload& work) {
  constexpr int kCount = sized(16 << 20, 1 << 16);
  work.value(kCount);
  const auto values = work.fractions(kCount);
  const auto sums = work.output<float>(kCount / 256);
  work.cover({kCount});
  work.expect(
      sums,
      [=](size_t i) { return std::accumulate(&values[256 * i], &values[256 * i] + 256, 0.0); },
      {1e-5});
}

void particles(Workload& work) {
  constexpr int kCount = sized(2 << 20, 1 << 16);
  constexpr float kStep = 0.01F;
  work.value(kCount);
  work.value(kStep);
  const auto in = work.fractions(6 * kCount);
  const auto out = work.output<float>(6 * kCount);
  work.cover({kCount});
  const auto expected = [=](size_t i) {
    const float* particle = &in[i / 6 * 6];
    float speed = particle[3 + i % 3];
    if (i % 3 == 1) {
      speed -= 9.8F * kStep;
      speed = particle[1] < 0.1F ? 0.8F * std::abs(speed) : speed;
    }
    return i % 6 < 3 ? in[i] + speed * kStep : speed;
  };
  work.expect(out, expected, {1e-6});
}

void siluHalf(Workload& work) {
  constexpr int kCount = sized(8 << 20, 1 << 16);
  work.value(kCount);
  const auto gates = work.fractions<_Float16>(kCount, -4, 4);
  const auto values = work.fractions<_Float16>(kCount, -1, 1);
  const auto out = work.output<_Float16>(kCount);
  work.cover({kCount});
  const auto expected = [=](size_t i) {
    const auto gate = static_cast<double>(gates[i]);
    return gate / (1 + std::exp(-gate)) * static_cast<double>(values[i]);
  };
  work.expect(out, expected, {1e-3, 7});
}

constexpr std::array kVectorMakers = std::to_array<WorkloadMaker>({
    {"empty", empty},
    {"saxpy", saxpy},
    {"saxpy_grid_stride", saxpyGridStride},
    {"black_scholes", blackScholes},
    {"nbody", nbody},
    {"reduction", reduction},
    {"particles", particles},
    {"silu_half", siluHalf},
});

}  // namespace

std::span<const WorkloadMaker> vectorWorkloads() { return kVectorMakers; }

}  // namespace bench
