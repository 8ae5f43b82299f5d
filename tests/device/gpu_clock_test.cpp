#include <gtest/gtest.h>

#include "device/gpu/wrapping_clock.h"

namespace anywarp::gpu {
namespace {

TEST(WrappingClock, CountsOnPastAnyNumberOfWraps) {
  constexpr uint64_t kPeriod = 1 << 20;
  constexpr uint64_t kTick = 50;
  WrappingClock clock(20, kTick);
  const auto read = [&](uint64_t ticks, uint64_t late) {
    return clock.nanosecondsAt(ticks % kPeriod, 777 + (ticks + late) * kTick);
  };
  const uint64_t start = read(kPeriod + 5, 0);
  EXPECT_EQ(start - read(kPeriod - 5, 100), 10 * kTick);
  EXPECT_EQ(read(kPeriod + 25, 1000) - start, 20 * kTick);
  EXPECT_EQ(read(8 * kPeriod + 6, 0) - start, (7 * kPeriod + 1) * kTick);
}

}  // namespace
}  // namespace anywarp::gpu
