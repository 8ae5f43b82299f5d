#include <algorithm>

#include "workload.h"

namespace bench {
namespace {

void transpose(Workload& work) {
  constexpr int kSide = sized(4096, 256);
  work.value(kSide);
  const auto in = work.fractions(kSide * kSide);
  const auto out = work.output<float>(kSide * kSide);
  work.cover({kSide, kSide / 4}, {32, 8});
  work.expect(out, [=](size_t i) { return in[i % kSide * kSide + i / kSide]; }, {0, 7});
}

void stencil(Workload& work) {
  constexpr int kSide = sized(4096, 256);
  work.value(kSide);
  const auto in = work.fractions(kSide * kSide);
  const auto out = work.output<float>(kSide * kSide);
  work.cover({kSide, kSide}, {32, 8});
  const auto mean = [in = in.data()](size_t i) {
    return 0.2F * (in[i] + in[i - 1] + in[i + 1] + in[i - kSide] + in[i + kSide]);
  };
  const auto inner = [](size_t place) { return place > 0 && place < kSide - 1; };
  work.expect(out, [=](size_t i) { return inner(i % kSide) && inner(i / kSide) ? mean(i) : 0; },
              {1e-6});
  work.native = [=, out = out.data()] {
#pragma omp parallel for
    for (size_t y = 1; y < kSide - 1; ++y) {
#pragma omp simd
      for (size_t x = 1; x < kSide - 1; ++x) {
        out[y * kSide + x] = mean(y * kSide + x);
      }
    }
  };
}

void mandelbrot(Workload& work) {
  constexpr int kSide = sized(2048, 256);
  constexpr int kLimit = 256;
  work.value(kSide);
  work.value(kLimit);
  const auto escapes = work.output<int>(kSide * kSide);
  work.cover({kSide, kSide}, {32, 8});
  work.floatOperations = 8 * 48.0 * kSide * kSide;  // a point takes 48 steps on average
  const auto expected = [](size_t i) {
    const size_t row = i / kSide;
    const double real = -2 + 3.0 * (i % kSide) / kSide;
    const double imaginary = -1.5 + 3.0 * row / kSide;
    int steps = 0;
    for (double x = 0, y = 0; steps < kLimit && x * x + y * y <= 4; ++steps) {
      std::tie(x, y) = std::pair(x * x - y * y + real, 2 * x * y + imaginary);
    }
    return steps;
  };
  work.expect(escapes, expected, {.stride = 37, .outliers = 0.005});
}

void blur8x8(Workload& work) {
  constexpr int kSide = sized(2048, 256);
  work.value(kSide);
  const auto weights = work.fractions(25, 0, 0.08F);
  const auto in = work.fractions(kSide * kSide);
  const auto out = work.output<float>(kSide * kSide);
  work.cover({kSide, kSide}, {8, 8});
  work.floatOperations = 50.0 * kSide * kSide;
  const auto expected = [=](int i) {
    double sum = 0;
    for (int tap = 0; tap < 25; ++tap) {
      const int column = std::clamp(i % kSide + tap % 5 - 2, 0, kSide - 1);
      const int row = std::clamp(i / kSide + tap / 5 - 2, 0, kSide - 1);
      sum += weights[tap] * in[row * kSide + column];
    }
    return sum;
  };
  work.expect(out, expected, {1e-5, 7});
}

void heat3d(Workload& work) {
  constexpr int kSide = sized(192, 64);
  work.value(kSide);
  const auto in = work.fractions<double>(kSide * kSide * kSide);
  const auto out = work.output<double>(in.size());
  work.cover({kSide, kSide, kSide}, {16, 4, 4});
  const auto expected = [=](size_t i) {
    double sum = 0.4 * in[i];
    for (const size_t step : {1, kSide, kSide * kSide}) {
      if (const size_t place = i / step % kSide; place == 0 || place == kSide - 1) {
        return in[i];
      }
      sum += 0.1 * (in[i - step] + in[i + step]);
    }
    return sum;
  };
  work.expect(out, expected, {1e-14, 7});
}

void grayscale(Workload& work) {
  constexpr int kSide = sized(4000, 250);
  work.value(kSide);
  const auto rgb = work.bits<uint8_t>(3 * kSide * kSide);
  const auto gray = work.output<uint8_t>(kSide * kSide);
  work.cover({kSide, kSide}, {16, 16});
  work.expect(gray, [=](size_t i) {
    return (77 * rgb[3 * i] + 150 * rgb[3 * i + 1] + 29 * rgb[3 * i + 2]) >> 8;
  });
}

constexpr std::array kImageMakers = std::to_array<WorkloadMaker>({
    {"transpose", transpose},
    {"stencil", stencil},
    {"mandelbrot", mandelbrot},
    {"blur_8x8", blur8x8},
    {"heat_3d", heat3d},
    {"grayscale", grayscale},
});

}  // namespace

std::span<const WorkloadMaker> imageWorkloads() { return kImageMakers; }

}  // namespace bench
