// Built for sm_90 or later, CUB's transform stages its inputs with cp.async.bulk.
#include <cub/device/device_transform.cuh>

#include "check.cuh"

struct MultiplyAdd {
  __host__ __device__ double operator()(char small, double large) const {
    return large * small + 1;
  }
};

int main() try {
  constexpr int kMost = 100'003;
  char* small = managed<char>(kMost + 8);
  auto* large = managed<double>(kMost + 8);
  for (int i = 0; i < kMost + 8; ++i) {
    small[i] = static_cast<char>(i % 101);
    large[i] = i;
  }
  for (const int count : {1, 1000, kMost}) {
    for (const int skipped : {0, 5}) {
      auto* results = managed<double>(count + 1);
      SUCCEED(cub::DeviceTransform::Transform(
          cuda::std::make_tuple(small + skipped, large + skipped), results, count, MultiplyAdd()));
      finishKernels();
      for (int i = 0; i < count; ++i) {
        EXPECT(results[i] == MultiplyAdd()(small[i + skipped], large[i + skipped]));
      }
      EXPECT(results[count] == 0);
      SUCCEED(cudaFree(results));
    }
  }
  SUCCEED(cudaFree(small));
  SUCCEED(cudaFree(large));
} catch (...) {
  return 1;
}
