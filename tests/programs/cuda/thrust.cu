// Thrust's radix sort, merge sort, scans and reduction, at sizes that leave tiles partly full.
#include <thrust/device_vector.h>
#include <thrust/reduce.h>
#include <thrust/scan.h>
#include <thrust/sort.h>

#include <algorithm>
#include <numeric>
#include <random>
#include <vector>

#include "check.cuh"

struct ByRemainder {
  __host__ __device__ bool operator()(int left, int right) const {
    return left % 1000 < right % 1000;
  }
};

bool holds(const thrust::device_vector<int>& found, const std::vector<int>& expected) {
  std::vector<int> copy(found.size());
  thrust::copy(found.begin(), found.end(), copy.begin());
  return copy == expected;
}

int main() try {
  std::mt19937 random(1);
  for (const int count : {1, 777, 30011}) {
    std::vector<int> host(count);
    std::ranges::generate(host, [&] { return random() % 50000; });
    thrust::device_vector<int> device(host.begin(), host.end());
    EXPECT(thrust::reduce(device.begin(), device.end()) == std::reduce(host.begin(), host.end()));

    thrust::stable_sort(device.begin(), device.end(), ByRemainder());
    std::ranges::stable_sort(host, ByRemainder());
    EXPECT(holds(device, host));

    thrust::sort(device.begin(), device.end());
    std::ranges::sort(host);
    EXPECT(holds(device, host));

    thrust::inclusive_scan(device.begin(), device.end(), device.begin());
    std::inclusive_scan(host.begin(), host.end(), host.begin());
    EXPECT(holds(device, host));
  }
} catch (...) {
  return 1;
}
