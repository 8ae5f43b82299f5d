#include <dlfcn.h>

#include <stdexcept>

#include "workload.h"

namespace bench {
namespace {

void multiplyWithOpenBlas(int n, const float* a, const float* b, float* c) {
  using Gemm = void(int, int, int, int, int, int, float, const float*, int, const float*, int,
                    float, float*, int);
  static auto* const gemm =
      reinterpret_cast<Gemm*>(dlsym(dlopen("libopenblas.so.0", RTLD_NOW), "cblas_sgemm"));
  if (gemm == nullptr) {
    throw std::runtime_error("cannot load OpenBLAS");
  }
  constexpr int kRowMajor = 101;
  constexpr int kNoTranspose = 111;
  gemm(kRowMajor, kNoTranspose, kNoTranspose, n, n, n, 1, a, n, b, n, 0, c, n);
}

/// `b` is stored by columns if `transposed`.
template <typename Element>
void product(Workload& work, int n, bool transposed) {
  work.value(n);
  const auto a = work.fractions<Element>(n * n, -1, 1);
  const auto b = work.fractions<Element>(n * n, -1, 1);
  const auto c = work.output<float>(n * n);
  work.floatOperations = 2.0 * n * n * n;
  const auto expected = [=](size_t i) {
    double sum = 0;
    for (int k = 0; k < n; ++k) {
      sum += static_cast<double>(a[i / n * n + k]) *
             static_cast<double>(b[transposed ? i % n * n + k : k * n + i % n]);
    }
    return sum;
  };
  work.expect(c, expected, {2e-4, 101});
  if constexpr (std::is_same_v<Element, float>) {
    work.native = [=] { multiplyWithOpenBlas(n, a.data(), b.data(), c.data()); };
  }
}

void sgemmTiled(Workload& work) {
  constexpr int kSide = sized(1024, 256);
  product<float>(work, kSide, false);
  work.cover({kSide, kSide}, {32, 32});
}

void sgemm16x16(Workload& work) {
  constexpr int kSide = sized(600, 152);
  product<float>(work, kSide, false);
  work.cover({kSide, kSide}, {16, 16});
}

void sgemmRegisters(Workload& work) {
  constexpr int kSide = sized(1024, 256);
  product<float>(work, kSide, false);
  work.cover({kSide / 64 * 256, kSide / 64});
}

void hgemmMma(Workload& work) {
  product<_Float16>(work, 512, true);
  work.cover({512 / 8 * 32, 512 / 16}, {128});
}

void softmax(Workload& work) {
  constexpr int kRows = sized(4096, 128);
  constexpr int kColumns = 1024;
  work.value(kColumns);
  const auto in = work.fractions(kRows * kColumns, -5, 5);
  const auto out = work.output<float>(kRows * kColumns);
  work.cover({kRows * 32});
  const auto expected = [=](size_t i) {
    double sum = 0;
    for (const float other : in.subspan(i / kColumns * kColumns, kColumns)) {
      sum += std::exp(other - in[i]);
    }
    return 1 / sum;
  };
  work.expect(out, expected, {1e-7, 997});
}

void rmsNormFloat4(Workload& work) {
  constexpr int kRows = sized(1024, 32);
  constexpr int kColumns = 4096;
  work.value(kColumns / 4);
  const auto gains = work.fractions(kColumns);
  const auto in = work.fractions(kRows * kColumns, -2, 2);
  const auto out = work.output<float>(kRows * kColumns);
  work.cover({kRows * 256});
  const auto expected = [=](size_t i) {
    double sum = 0;
    for (const float other : in.subspan(i / kColumns * kColumns, kColumns)) {
      sum += other * other;
    }
    return in[i] * gains[i % kColumns] / std::sqrt(sum / kColumns + 1e-6);
  };
  work.expect(out, expected, {1e-5, 997});
}

void spmv(Workload& work) {
  constexpr int kRows = sized(1 << 18, 1 << 12);
  constexpr int kBand = 4096;
  work.value(kRows);
  int entries = 0;
  const auto starts = work.input<int>(
      kRows + 1, [&](size_t row) { return entries += row == 0 ? 0 : 1 + randomBits(row) % 96; });
  int row = 0;
  const auto columns = work.input<int>(entries, [&](int entry) {
    row += entry == starts[row + 1] ? 1 : 0;
    return (row + randomBits(entry, 1) % kBand) % kRows;
  });
  const auto values = work.fractions(entries);
  const auto x = work.fractions(kRows);
  const auto y = work.output<float>(kRows);
  work.cover({kRows * 32});
  const auto expected = [=](size_t i) {
    double sum = 0;
    for (int entry = starts[i]; entry < starts[i + 1]; ++entry) {
      sum += values[entry] * x[columns[entry]];
    }
    return sum;
  };
  work.expect(y, expected, {1e-5});
}

void matvecDp4a(Workload& work) {
  constexpr int kRows = sized(8192, 256);
  constexpr int kColumns = 4096;
  work.value(kColumns / 4);
  const auto weights = work.bits<int8_t>(kRows * kColumns);
  const auto scales = work.fractions(kRows * kColumns / 32, 0, 1e-5F);
  const auto x = work.bits<int8_t>(kColumns);
  const auto y = work.output<float>(kRows);
  work.cover({kRows * 32}, {128});
  const auto expected = [=](size_t row) {
    double sum = 0;
    for (size_t i = row * kColumns; i < (row + 1) * kColumns; ++i) {
      sum += static_cast<double>(scales[i / 32]) * weights[i] * x[i % kColumns];
    }
    return sum;
  };
  work.expect(y, expected, {1e-5, 7});
}

constexpr std::array kMatrixMakers = std::to_array<WorkloadMaker>({
    {"sgemm_tiled", sgemmTiled},
    {"sgemm_16x16", sgemm16x16},
    {"sgemm_registers", sgemmRegisters},
    {"hgemm_mma", hgemmMma},
    {"softmax", softmax},
    {"rms_norm_float4", rmsNormFloat4},
    {"spmv", spmv},
    {"matvec_dp4a", matvecDp4a},
});

}  // namespace

std::span<const WorkloadMaker> matrixWorkloads() { return kMatrixMakers; }

}  // namespace bench
