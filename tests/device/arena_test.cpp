#include "device/cpu/memory/arena.h"

#include <gmock/gmock.h>

#include <cstring>
#include <random>
#include <utility>

#include "support/sizes.h"

namespace anywarp::cpu {
namespace {

TEST(Arena, AllocationsAreAlignedAndDisjointAndCoalesceWhenFreed) {
  Arena arena(64 * kMebibyte, 512);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): repeatable on purpose
  std::map<Address, uint64_t> live;
  for (int step = 0; step < 3000; ++step) {
    if (live.size() > 100) {
      const auto victim = std::next(live.begin(), random() % live.size());
      ASSERT_TRUE(arena.free(victim->first));
      live.erase(victim);
    }
    const uint64_t bytes = 1 + random() % (1 << random() % 19);
    const uint64_t alignment = 1 << random() % 14;
    const Address address = arena.allocate(bytes, alignment);
    ASSERT_NE(address, 0U);
    ASSERT_EQ(address % std::max<uint64_t>(alignment, 512), 0U);
    const auto after = live.lower_bound(address);
    ASSERT_TRUE(after == live.end() || address + bytes <= after->first);
    ASSERT_TRUE(after == live.begin() ||
                std::prev(after)->first + std::prev(after)->second <= address);
    live[address] = bytes;
  }
  for (const auto& [address, bytes] : live) {
    ASSERT_TRUE(arena.free(address));
  }
  EXPECT_EQ(arena.freeBytes(), arena.capacity());
  EXPECT_NE(arena.allocate(arena.capacity()), 0U);
}

TEST(Arena, RefusesMoreThanItsCapacity) {
  Arena arena(8 * kMebibyte, 512);
  EXPECT_EQ(arena.allocate(UINT64_MAX), 0U);
  EXPECT_NE(arena.allocate(5 * kMebibyte), 0U);
  EXPECT_EQ(arena.allocate(5 * kMebibyte), 0U);
}

TEST(Arena, WideSpacingCostsNoCapacity) {
  Arena arena(256 * kMebibyte, 256);
  const Address first = arena.allocate(256, 1, Arena::Spacing::Wide);
  const Address second = arena.allocate(256, 1, Arena::Spacing::Wide);
  EXPECT_GE(second - first, 4 * kMebibyte);
  for (int count = 2; count < 4096; ++count) {
    ASSERT_NE(arena.allocate(256, 1, Arena::Spacing::Wide), 0);
  }
  EXPECT_EQ(arena.freeBytes(), 255 * kMebibyte);
  EXPECT_NE(arena.allocate(254 * kMebibyte), 0);
  EXPECT_TRUE(arena.free(first));
  EXPECT_GT(arena.freeBytes(), 0);
}

TEST(Arena, KnowsWhatHasBeenTouched) {
  Arena arena(256 * kMebibyte, 512);
  const Address address = arena.allocate(128 * kMebibyte);
  EXPECT_EQ(arena.residentBytes(), 0);
  std::memset(reinterpret_cast<void*>(address), 1, 8 * kMebibyte);
  EXPECT_EQ(arena.residentBytes(), 8 * kMebibyte);
}

TEST(Arena, AGrowingBufferReusesItsAddresses) {
  Arena arena(1024 * kMebibyte, 512);
  Address buffer = arena.allocate(1);
  for (uint64_t step = 1; step <= 500; ++step) {
    ASSERT_TRUE(arena.free(std::exchange(buffer, arena.allocate(step << 16))));
    ASSERT_NE(arena.allocate(100), 0);
  }
  EXPECT_LT(arena.mappedBytes(), 5 * (500 << 16));
}

TEST(Arena, RefusesToFreeTwice) {
  Arena arena(8 * kMebibyte, 512);
  const Address address = arena.allocate(1);
  EXPECT_FALSE(arena.free(address + 1));
  EXPECT_TRUE(arena.free(address));
  EXPECT_FALSE(arena.free(address));
}

TEST(Arena, MemoryAroundAnAllocationCanBeRead) {
  Arena arena(8 * kMebibyte, 512);
  const auto* bytes = reinterpret_cast<volatile char*>(arena.allocate(2 * kMebibyte));
  EXPECT_EQ(bytes[-65536] + bytes[2 * kMebibyte + 65536], 0);
}

}  // namespace
}  // namespace anywarp::cpu
