#include "device/host/item_claims.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <thread>
#include <vector>

namespace anywarp::host {
namespace {

TEST(ItemClaims, EachItemGoesToOneOfManyThreads) {
  for (const uint64_t items : {0, 1, 9, 127, 1000, 100'003}) {
    for (const uint32_t threads : {1, 7, 8, 128}) {
      ItemClaims claims(items, threads, /*anyOrder=*/true);
      std::vector<std::atomic<int>> times(items);
      std::vector<std::jthread> all(threads);
      for (uint32_t seat = 0; seat < threads; ++seat) {
        all[seat] = std::jthread([&, seat] {
          while (const Items run = seat % 3 == 2 ? claims.claimOne(seat) : claims.claimRun(seat)) {
            std::for_each(&times[run.begin], times.data() + run.end, [](auto& each) { ++each; });
          }
        });
      }
      all.clear();
      EXPECT_EQ(std::count(times.begin(), times.end(), 1), items) << threads;
      EXPECT_TRUE(claims.exhausted());
    }
  }
}

TEST(ItemClaims, OneThreadTakesWhatTheAbsentOnesLeave) {
  ItemClaims claims(1000, 128, /*anyOrder=*/true);
  uint64_t taken = 0;
  while (const Items run = claims.claimRun(77)) {
    taken += run.end - run.begin;
    EXPECT_EQ(claims.exhausted(), taken == 1000);
  }
  EXPECT_EQ(taken, 1000);
}

TEST(ItemClaims, AThreadStartsInTheSamePartOfEveryJob) {
  for (const uint64_t items : {1280, 128'000}) {
    EXPECT_EQ(ItemClaims(items, 128, /*anyOrder=*/true).claimRun(96).begin, items / 4 * 3);
  }
}

TEST(ItemClaims, ItemsThatHaveAnOrderKeepIt) {
  ItemClaims claims(1000, 128, /*anyOrder=*/false);
  for (uint64_t next = 0; next < 1000;) {
    const Items run = claims.claimRun(next * 37 % 128);
    ASSERT_EQ(run.begin, next);
    next = run.end;
  }
}

}  // namespace
}  // namespace anywarp::host
