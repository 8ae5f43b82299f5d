#include "compilation/steady_launches.h"

#include <gtest/gtest.h>

namespace anywarp {
namespace {

constexpr ParameterField kWidth{0, 4};
constexpr ParameterField kStep{8, 8};

LaunchSample sampleOf(uint64_t width, uint64_t step, uint32_t threads = 128) {
  return {{{threads, 1, 1}, {{kWidth, width}, {kStep, step}}}, 10};
}

TEST(SteadyLaunches, EachShapeIsAKindAndACounterIsLeftOut) {
  std::vector<LaunchSample> samples(12);
  for (uint64_t step = 0; step < samples.size(); ++step) {
    samples[step] = sampleOf(step % 3 == 0 ? 192 : 576, step);
  }
  const std::vector<LaunchSample> kinds = steadyLaunches(samples);
  ASSERT_EQ(kinds.size(), 2);
  EXPECT_EQ(kinds[0].values, (KnownLaunch{{128, 1, 1}, {{kWidth, 192}}}));
  EXPECT_EQ(kinds[0].nanoseconds, 40);
  EXPECT_EQ(kinds[1].values, (KnownLaunch{{128, 1, 1}, {{kWidth, 576}}}));
  EXPECT_EQ(kinds[1].nanoseconds, 80);
}

TEST(SteadyLaunches, AValueThatLastsOnlyAWhileIsLeftOut) {
  const std::vector samples{sampleOf(7, 1), sampleOf(7, 1), sampleOf(7, 2), sampleOf(7, 2)};
  const std::vector<LaunchSample> kinds = steadyLaunches(samples);
  ASSERT_EQ(kinds.size(), 1);
  EXPECT_EQ(kinds[0].values, (KnownLaunch{{128, 1, 1}, {{kWidth, 7}}}));
}

TEST(SteadyLaunches, ABlockThatComesOnceIsNoKind) {
  EXPECT_TRUE(steadyLaunches(std::vector{sampleOf(7, 1, 64), sampleOf(7, 1, 32)}).empty());
}

TEST(KnownLaunch, LeavesOutAddressesAndWhatIsPastTheEnd) {
  const std::array<int64_t, 3> words{0x7f0000001000, -3, 0};
  const LaunchView launch{{32, 2, 1}, std::as_bytes(std::span(words))};
  const std::vector<ParameterField> fields{{0, 8}, {8, 8}, {16, 8}, {22, 4}};
  const KnownLaunch known = KnownLaunch::of(launch, fields);
  EXPECT_EQ(known, (KnownLaunch{{32, 2, 1}, {{{8, 8}, -uint64_t{3}}, {{16, 8}, 0}}}));
  EXPECT_TRUE(known.describes(launch));
  EXPECT_FALSE(known.describes({{64, 1, 1}, launch.parameters}));
  EXPECT_FALSE(known.describes({launch.block, launch.parameters.first(16)}));
}

}  // namespace
}  // namespace anywarp
