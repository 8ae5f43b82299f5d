// Programs lay out large allocations by pages, since NVIDIA's driver starts each on one.
#include <random>

#include "api/driver_fixture.h"

namespace harness {
namespace {

using Alignment = DriverTest;

constexpr size_t kMebibyte = 1 << 20;

TEST_F(Alignment, OfEveryKindOfLargeAllocationHoldsAmongSmallOnes) {
  const std::array<std::function<CUresult(CUdeviceptr*, size_t)>, 4> allocators{
      cuMemAlloc,
      [](CUdeviceptr* at, size_t bytes) {
        return cuMemAllocManaged(at, bytes, CU_MEM_ATTACH_GLOBAL);
      },
      [](CUdeviceptr* at, size_t bytes) { return cuMemAllocAsync(at, bytes, nullptr); },
      [](CUdeviceptr* at, size_t bytes) {
        return cuMemAllocHost(reinterpret_cast<void**>(at), bytes);
      }};
  std::mt19937 random(1);
  for (const auto& allocate : allocators) {
    for (const size_t bytes : {kMebibyte, kMebibyte + 1, 2 * kMebibyte, 5 * kMebibyte + 12}) {
      CUdeviceptr address = 0;
      check(allocate(&address, 1 + random() % 200'000));
      EXPECT_EQ(address % 512, 0);
      check(allocate(&address, bytes));
      EXPECT_EQ(address % (bytes > kMebibyte ? 2 * kMebibyte : kMebibyte), 0) << bytes;
    }
  }
}

TEST_F(Alignment, CostsWholePagesNothing) {
  std::array<CUdeviceptr, 32> pages{};
  for (CUdeviceptr& page : pages) {
    check(cuMemAlloc(&page, 2 * kMebibyte));
  }
  std::ranges::sort(pages);
  size_t neighbours = 0;
  for (size_t index = 1; index < pages.size(); ++index) {
    neighbours += pages[index] - pages[index - 1] == 2 * kMebibyte ? 1 : 0;
  }
  EXPECT_GT(neighbours, pages.size() / 2);
}

}  // namespace
}  // namespace harness
