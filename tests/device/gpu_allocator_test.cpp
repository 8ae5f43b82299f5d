#include <map>
#include <random>

#include "gpu_fixture.h"

namespace anywarp::gpu {
namespace {

using AllocatorTest = GpuTest;

auto failsSaying(const char* phrase) {
  return testing::ThrowsMessage<Error>(testing::HasSubstr(phrase));
}

TEST(FreeRanges, TakesTheBestFitAndMergesNeighbours) {
  FreeRanges ranges;
  ranges.add(1000, 300);
  ranges.add(2000, 100);
  EXPECT_EQ(ranges.take(80), 2000);
  EXPECT_EQ(ranges.take(301), 0);
  ranges.add(1400, 100);
  ranges.add(1300, 100);
  EXPECT_FALSE(ranges.takeExactly(1000, 300));
  EXPECT_TRUE(ranges.takeExactly(1000, 500));
}

TEST(FreeRanges, AnAlignedRangeLeavesItsPaddingFree) {
  FreeRanges ranges;
  ranges.add(1010, 100);
  ranges.add(2010, 300);
  EXPECT_EQ(ranges.take(100, 100), 2100);
  EXPECT_TRUE(ranges.takeExactly(2010, 90));
  EXPECT_TRUE(ranges.takeExactly(2200, 110));
}

TEST_F(AllocatorTest, AllocationsAreAlignedApartAndClearOfTheirChunksEnds) {
  std::mt19937 random(14);
  std::map<Address, uint64_t> live;
  const uint64_t freeAtFirst = allocator.freeBytes();
  for (int step = 0; step < 2000; ++step) {
    const uint64_t bytes = 1 + random() % 100'000;
    const Address address = allocator.allocate(bytes, MemoryKind::Device);
    ASSERT_EQ(address % 512, 0);
    const auto next = live.lower_bound(address);
    ASSERT_TRUE(next == live.end() || address + bytes <= next->first);
    ASSERT_TRUE(next == live.begin() ||
                std::prev(next)->first + std::prev(next)->second <= address);
    const Segment place = map.from(address);
    ASSERT_GE(place.offset, Allocator::kMarginBytes);
    ASSERT_LE(place.offset + bytes + Allocator::kMarginBytes, place.buffer->size());
    live[address] = bytes;
    if (live.size() > 100) {
      allocator.free(live.extract(std::next(live.begin(), random() % live.size())).key());
    }
  }
  for (const auto& [address, bytes] : live) {
    allocator.free(address);
  }
  EXPECT_EQ(allocator.freeBytes(), freeAtFirst);
}

TEST_F(AllocatorTest, AnEmptyChunkGoesBackUnlessItIsTheLastSmallOne) {
  const Address large = allocator.allocate(Allocator::kDeviceChunkBytes, MemoryKind::Device);
  allocator.free(large);
  EXPECT_EQ(map.from(large).buffer, nullptr);
  const Address small = allocator.allocate(1, MemoryKind::Device);
  allocator.free(small);
  EXPECT_NE(map.from(small).buffer, nullptr);
  EXPECT_EQ(allocator.allocate(1, MemoryKind::Device), small);
}

TEST_F(AllocatorTest, PinnedMemoryIsOnTheHostAndNotCountedAgainstTheDevice) {
  const uint64_t freeAtFirst = allocator.freeBytes();
  const Address pinned = allocator.allocate(4096, MemoryKind::Pinned);
  *reinterpret_cast<char*>(pinned + 4095) = 1;
  const Segment place = map.from(pinned + 4095);
  EXPECT_TRUE(place.onHost);
  EXPECT_EQ(place.buffer->mapped()[place.offset], std::byte{1});
  EXPECT_EQ(allocator.freeBytes(), freeAtFirst);
}

TEST_F(AllocatorTest, LargeAllocationsAreAlignedAsAGpusAre) {
  for (const uint64_t bytes : {kMebibyte, kMebibyte + 1, 40 * kMebibyte}) {
    allocator.allocate(1, MemoryKind::Device);
    EXPECT_EQ(allocator.allocate(bytes, MemoryKind::Device) % alignmentFor(bytes), 0);
  }
}

TEST_F(AllocatorTest, AllThatIsFreeCanBeHadInOnePiece) {
  allocator.free(allocator.allocate(1, MemoryKind::Device));
  const uint64_t bytes = allocator.freeBytes();
  ASSERT_GT(bytes, hardware->specification().largestBuffer);
  const Address address = allocator.allocate(bytes, MemoryKind::Device);
  EXPECT_NE(map.from(address).buffer, map.from(address + bytes - 1).buffer);
  EXPECT_FALSE(map.from(address + bytes - 1).onHost);
}

TEST_F(AllocatorTest, RefusalsSayWhy) {
  EXPECT_THAT([&] { allocator.allocate(UINT64_MAX, MemoryKind::Device); },
              failsSaying("128 of the device's 128 MiB are free"));
  EXPECT_THAT([&] { allocator.allocate(UINT64_MAX, MemoryKind::Pinned); },
              failsSaying("the host has"));
  const Address held = allocator.allocate(48 * kMebibyte, MemoryKind::Device);
  EXPECT_THAT([&] { allocator.allocate(81 * kMebibyte, MemoryKind::Device); },
              failsSaying("80 of the device's 128 MiB are free"));
  EXPECT_THAT([&] { allocator.free(held + 512); }, failsSaying("not the start of an allocation"));
}

}  // namespace
}  // namespace anywarp::gpu
