#include "device/cpu/host.h"

#include <gmock/gmock.h>
#include <sched.h>

#include <thread>

#include "temporary_folder.h"

namespace anywarp::cpu {
namespace {

TEST(Host, TakesTheTightestLimitOfAGroupAndItsAncestors) {
  const TemporaryFolder root;
  root.write("cpu.max", "800000 100000\n");
  root.write("a/cpu.max", "250000 100000\n");
  root.write("a/b/cpu.max", "max 100000\n");
  root.write("memory.max", "4096\n");
  root.write("a/b/memory.max", "max\n");
  const auto limits = readControlGroupLimits(root.write("self", "0::/a/b\n"), root.path());
  EXPECT_EQ(limits.cores, 3U);
  EXPECT_EQ(limits.memoryBytes, 4096U);
}

TEST(Host, ReadsTheOlderHierarchy) {
  const TemporaryFolder root;
  root.write("cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
  root.write("cpu,cpuacct/job/cpu.cfs_quota_us", "200000\n");
  root.write("cpu,cpuacct/job/cpu.cfs_period_us", "100000\n");
  const auto limits = readControlGroupLimits(
      root.write("self", "5:pids:/job\n4:cpu,cpuacct:/job\n3:memory:/\n"), root.path());
  EXPECT_EQ(limits.cores, 2U);
  EXPECT_EQ(limits.memoryBytes, std::nullopt);
}

TEST(Host, CountsOnlyTheCoresInTheAffinityMask) {
  std::thread([] {
    cpu_set_t mask{};
    CPU_SET(sched_getcpu(), &mask);
    ASSERT_EQ(sched_setaffinity(0, sizeof mask, &mask), 0);
    EXPECT_EQ(usableCores(), 1U);
  }).join();
}

}  // namespace
}  // namespace anywarp::cpu
