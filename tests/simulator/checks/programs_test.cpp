// Memory, calls, and waves that work together, as clang compiles them.
#include "kernels/programs.h"

#include <gmock/gmock.h>

#include <numeric>
#include <random>

#include "gpu.h"

namespace checks {
namespace {

using namespace programs;
using simulator::Caching;
using testing::ElementsAreArray;
using testing::HasSubstr;

class Programs : public OnEachTarget {
 protected:
  static const std::string& code() { return compiled(target(), "programs.hip"); }

  template <class T>
  std::span<T> randomly(size_t count) {
    const std::span<T> values = gpu.allocate<T>(count);
    for (std::byte& byte : std::as_writable_bytes(values)) {
      byte = static_cast<std::byte>(random());
    }
    return values;
  }

  /// Whether each of 32 workgroups saw what the one before it wrote.
  static bool relays(const std::string& kernel, uint32_t items, uint64_t seed = 1) {
    Gpu gpu(target(), code(), seed);
    const std::span data = gpu.allocate<uint32_t>(items);
    EXPECT_EQ(gpu.run({kernel,
                       {32, 1, 1},
                       {items, 1, 1},
                       {gpu.allocate<uint32_t>(1).data(), data.data(),
                        gpu.allocate<uint32_t>(items).data()}}),
              "");
    return std::ranges::count(data, 32) == items;
  }

  void checkWork(Gpu& on) {
    for (const auto& [kernel, items] : {std::pair("privateWork", 64U), {"uniformWork", 1U}}) {
      const std::span values = on.allocate<uint32_t>(40 * items);
      std::ranges::generate(values, std::ref(random));
      std::vector<uint32_t> expected;
      std::ranges::transform(values, std::back_inserter(expected), work);
      ASSERT_EQ(on.run({kernel, {40, 1, 1}, {items, 1, 1}, {values.data()}, 2048}), "");
      EXPECT_THAT(values, ElementsAreArray(expected)) << kernel;
    }
  }

  void checkTotals(Gpu& on, const std::string& kernel, const simulator::Mapping& memory) {
    const std::span values = on.allocate<uint32_t>(kValues);
    std::ranges::generate(values, std::ref(random));
    Totals expected{{.all = ~0U, .least = ~0U}, {.all = ~0UL, .least = ~0UL}};
    Totals& totals = on.allocate<Totals>(1, memory)[0] = expected;
    for (const uint32_t value : values) {
      accumulate<__MEMORY_SCOPE_SYSTEM>(expected, value);
    }
    const uint32_t workgroups = kernel == "sharedTotals" ? 1 : kValues / 256;
    ASSERT_EQ(on.run({kernel, {workgroups, 1, 1}, {256, 1, 1}, {&totals, values.data()}}), "");
    EXPECT_THAT(wordsOf(totals), ElementsAreArray(wordsOf(expected))) << kernel;
  }

  template <class T>
  static std::span<const uint32_t> wordsOf(const T& value) {
    return {reinterpret_cast<const uint32_t*>(&value), sizeof value / 4};
  }

  std::mt19937 random{1};
  Gpu gpu{target(), code()};
};

TEST_P(Programs, KnowWhereTheyAre) {
  const std::span out = gpu.allocate<uint32_t>(24 * 105);
  ASSERT_EQ(gpu.run({"positions", {3, 2, 4}, {7, 5, 3}, {out.data()}}), "");
  for (uint32_t i = 0; i < out.size(); ++i) {
    ASSERT_EQ(out[i], 1000000 * (i / 105) + 10000 * (i / 35 % 3) + 100 * (i / 7 % 5) + i % 7);
  }
}

TEST_P(Programs, CallAndIndexAndUseScratch) { checkWork(gpu); }

TEST_P(Programs, RunUnoptimizedToo) {
  Gpu unoptimized(target(), compiled(target(), "programs.hip", "-O0"));
  checkWork(unoptimized);
  checkTotals(unoptimized, "globalTotals", {.writable = true});
}

TEST_P(Programs, RunWithOtherConventionsToo) {
  Gpu other(target(), compiled(target(), "programs.hip",
                               "-mllvm -amdgpu-kernarg-preload-count=4 -mcumode -mwavefrontsize64 "
                               "-Xclang -target-feature -Xclang +enable-flat-scratch"));
  checkWork(other);
  checkTotals(other, "sharedTotals", {.writable = true});
}

TEST_P(Programs, SortInLds) {
  const std::span values = randomly<uint32_t>(20 * 256);
  std::vector expected(values.begin(), values.end());
  for (auto run = expected.begin(); run != expected.end(); run += 256) {
    std::sort(run, run + 256);
  }
  ASSERT_EQ(gpu.run({"sort", {20, 1, 1}, {256, 1, 1}, {values.data()}}), "");
  EXPECT_THAT(values, ElementsAreArray(expected));
}

TEST_P(Programs, MoveEverySizeThroughEverySpace) {
  const std::span records = randomly<Record>(64);
  std::vector expected(records.begin(), records.end());
  for (size_t i = 0; i < 64; ++i) {
    Record record{};
    mix(records[63 - i], record);
    mix(record, record);
    mix(record, expected[i]);
  }
  ASSERT_EQ(gpu.run({.kernel = "shuffleRecords",
                     .arguments = {records.data(), gpu.allocate<Record>(64).data()}}),
            "");
  for (size_t i = 0; i < 64; ++i) {
    EXPECT_THAT(wordsOf(records[i]), ElementsAreArray(wordsOf(expected[i]))) << i;
  }
}

TEST_P(Programs, AccumulateAtomically) {
  checkTotals(gpu, "sharedTotals", {.writable = true});
  checkTotals(gpu, "globalTotals", {.writable = true});
}

TEST_P(Programs, AccumulateAcrossTheBusToo) {
  Gpu careful(target(), compiled(target(), "programs.hip",
                                 "-fatomic-remote-memory -fatomic-fine-grained-memory"));
  checkTotals(careful, "systemTotals",
              {.caching = Caching::Fine, .remote = true, .writable = true});
}

TEST_P(Programs, SeeWhatWasReleasedAndAcquired) {
  EXPECT_TRUE(relays("relayProperly", 128));
  EXPECT_TRUE(relays("publishProperly", 1));
}

TEST_P(Programs, MissWhatWasNot) {
  for (uint64_t seed = 0; seed < 10; ++seed) {
    EXPECT_FALSE(relays("relayWithoutAcquire", 128, seed));
    EXPECT_FALSE(relays("relayInTooSmallAScope", 128, seed));
    EXPECT_FALSE(relays("publishWithoutRelease", 1, seed));
  }
}

TEST_P(Programs, WaitForAnotherQueueAndForTheHost) {
  const std::span firsts = gpu.allocate<uint32_t>(2);
  firsts[1] = 1;
  uint32_t& flag = gpu.allocate<uint32_t>(1, {.caching = Caching::Fine, .writable = true})[0];
  flag = 100;
  auto even = gpu.start({"pingPong", {1, 1, 1}, {1, 1, 1}, {&flag, firsts.data()}, 0, 1});
  auto odd = gpu.start({"pingPong", {1, 1, 1}, {1, 1, 1}, {&flag, &firsts[1]}, 0, 2});
  EXPECT_EQ(even.wait_for(std::chrono::milliseconds(5)), std::future_status::timeout);
  std::atomic_ref(flag).store(0);
  EXPECT_FALSE(even.get());
  EXPECT_FALSE(odd.get());
  EXPECT_EQ(flag, 20);
}

TEST_P(Programs, CanBeCancelled) {
  const std::span words = gpu.allocate<uint32_t>(2);
  words[0] = 100;
  auto endless = gpu.start({"pingPong", {1U << 30, 1, 1}, {1, 1, 1}, {words.data(), &words[1]}});
  EXPECT_EQ(endless.wait_for(std::chrono::milliseconds(5)), std::future_status::timeout);
  gpu.processor().cancel(1);
  EXPECT_THROW(endless.get(), std::future_error);
  EXPECT_EQ(gpu.run({.kernel = "tick", .arguments = {words.data()}}), "");
}

TEST_P(Programs, StartInAnOrderThatTheSeedShuffles) {
  const auto orderFor = [](uint64_t seed) {
    Gpu seeded(target(), code(), seed);
    const std::span order = seeded.allocate<uint32_t>(1001);
    EXPECT_EQ(seeded.run({"arrivals", {1000, 1, 1}, {1, 1, 1}, {&order[1000], order.data()}}), "");
    return std::vector(order.begin(), order.end());
  };
  std::vector order = orderFor(1);
  EXPECT_EQ(order, orderFor(1));
  EXPECT_NE(order, orderFor(2));
  std::vector<uint32_t> all(1001);
  std::iota(all.begin(), all.end(), 0);
  EXPECT_NE(order, all);
  std::ranges::sort(order);
  EXPECT_EQ(order, all);
}

TEST_P(Programs, StayWithinABuffer) {
  const std::span values = gpu.allocate<uint32_t>(72);
  std::iota(values.begin(), values.end(), 100);
  ASSERT_EQ(gpu.run({.kernel = "buffers", .arguments = {values.data()}}), "");
  for (uint32_t i = 0; i < 72; ++i) {
    EXPECT_EQ(values[i], i < 32 ? 109 + i : (i < 40 ? 1 : 100 + i));
  }
}

TEST_P(Programs, ReadTheHostsClock) {
  const auto now = [] {
    return std::chrono::steady_clock::now().time_since_epoch() /
           std::chrono::nanoseconds(simulator::kTickNanoseconds);
  };
  int64_t& tick = gpu.allocate<int64_t>(1)[0];
  const int64_t before = now();
  ASSERT_EQ(gpu.run({.kernel = "tick", .arguments = {&tick}}), "");
  EXPECT_LE(before, tick);
  EXPECT_LE(tick, now());
}

TEST_P(Programs, Trap) {
  const std::optional<Failure> failure = gpu.start({"abandon"}).get();
  ASSERT_TRUE(failure);
  EXPECT_EQ(failure->kind, Failure::Kind::Trap);
  EXPECT_THAT(failure->message, HasSubstr("kernel abandon at 0x"));
}

RUN_ON_EACH_TARGET(Programs);

}  // namespace
}  // namespace checks
