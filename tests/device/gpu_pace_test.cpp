#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <random>

#include "device/gpu/pace.h"
#include "device/gpu/stream/launches.h"

namespace anywarp::gpu {
namespace {

/// A card on which `resident` blocks take as long as one.
struct ModelCard {
  static constexpr uint64_t kWidth = 64;

  struct Outcome {
    uint64_t submissions = 0;
    uint64_t waits = 0;
    uint64_t longest = 0;
    uint64_t total = 0;
  };

  Outcome run(Workload workload, uint64_t blocks, uint64_t blockNanoseconds) {
    Outcome outcome;
    while (blocks != 0) {
      const Pace::Advice advice = pace.advise(workload, blocks, kWidth);
      const uint64_t time = (advice.blocks + resident - 1) / resident * blockNanoseconds;
      blocks -= advice.blocks;
      if (advice.measure) {
        pace.note(workload, advice.blocks, time);
      }
      outcome = {outcome.submissions + 1, outcome.waits + (advice.wait && blocks != 0),
                 std::max(outcome.longest, time), outcome.total + time};
    }
    return outcome;
  }

  uint64_t resident = 8 * kWidth;
  Pace pace;
};

constexpr uint64_t kMillisecond = 1'000'000;

TEST(Pace, NoSubmissionOfALongGridComesNearTheWatchdog) {
  for (uint64_t blockNanoseconds = 1000; blockNanoseconds < 400 * kMillisecond;
       blockNanoseconds *= 3) {
    ModelCard card;
    const uint64_t rounds = 20'000 * kMillisecond / blockNanoseconds;
    const ModelCard::Outcome outcome = card.run({}, rounds * card.resident, blockNanoseconds);
    EXPECT_LE(outcome.longest, 500 * kMillisecond) << blockNanoseconds;
    EXPECT_LE(outcome.total, 1.5 * rounds * blockNanoseconds) << blockNanoseconds;
  }
}

TEST(Pace, AKnownShortGridIsNotCut) {
  ModelCard card;
  EXPECT_LE(card.run({}, 1 << 20, 1000).waits, 4);
  const ModelCard::Outcome again = card.run({}, 1 << 20, 1000);
  EXPECT_EQ(again.submissions, 1);
  EXPECT_FALSE(card.pace.advise({}, 1 << 20, ModelCard::kWidth).measure);
}

TEST(Pace, ANewWorkloadMayBeAThousandTimesSlower) {
  ModelCard card;
  card.run(Workload{1}, 1 << 22, 10'000);
  EXPECT_LE(card.run(Workload{2}, 1 << 22, 10'000'000).longest, 500 * kMillisecond);
}

TEST(Pace, AWorkloadFollowsTheSizesAmongParametersButNotTheAddresses) {
  const auto workload = [](Address array, uint32_t count) {
    Launch launch{.parameters = std::vector<std::byte>(sizeof array + sizeof count)};
    std::memcpy(launch.parameters.data(), &array, sizeof array);
    std::memcpy(&launch.parameters[sizeof array], &count, sizeof count);
    return workloadOf(launch);
  };
  EXPECT_EQ(workload(0x1400'0000'0200, 600), workload(0x1401'8000'0000, 1000));
  EXPECT_NE(workload(0x1400'0000'0200, 600), workload(0x1400'0000'0200, 6000));
}

TEST(GridParts, CoverEachBlockOnceAndInOrder) {
  std::mt19937 random(16);
  const auto upTo = [&](uint32_t most) { return static_cast<uint32_t>(1 + random() % most); };
  for (int trial = 0; trial < 500; ++trial) {
    Dispatch dispatch;
    const Dim3 grid = dispatch.grid = {upTo(9), upTo(9), upTo(9)};
    dispatch.longestPart = {upTo(12), upTo(12), upTo(12)};
    dispatch.mostBlocks = upTo(300);
    for (uint32_t next = 0; next < grid.count();) {
      const uint32_t allowed = upTo(200);
      const auto [first, size] = partAt(
          dispatch, {next % grid.x, next / grid.x % grid.y, next / grid.x / grid.y}, allowed);
      ASSERT_LE(size.count(), std::min<uint64_t>(allowed, dispatch.mostBlocks));
      ASSERT_TRUE(size.x <= dispatch.longestPart.x && size.y <= dispatch.longestPart.y &&
                  size.z <= dispatch.longestPart.z && size.count() > 0);
      for (uint32_t block = 0; block < size.count(); ++block) {
        const Dim3 at{first.x + block % size.x, first.y + block / size.x % size.y,
                      first.z + block / size.x / size.y};
        ASSERT_TRUE(at.x < grid.x && at.y < grid.y && at.z < grid.z);
        ASSERT_EQ((at.z * grid.y + at.y) * grid.x + at.x, next++);
      }
    }
  }
}

}  // namespace
}  // namespace anywarp::gpu
