#include "device/host/resources.h"

#include <gmock/gmock.h>
#include <sched.h>

#include <thread>

#include "temporary_folder.h"

namespace anywarp::host {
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

TEST(Host, AGroupHasAvailableWhatIsUnusedOrCachesFiles) {
  const TemporaryFolder root;
  root.write("a/memory.max", "9000\n");
  root.write("a/memory.current", "8000\n");
  root.write("a/memory.stat", "anon 5000\nfile 3000\ninactive_file 700\nactive_file 300\n");
  root.write("a/b/memory.max", "4000\n");
  root.write("a/b/memory.current", "100\n");
  EXPECT_EQ(readControlGroupLimits(root.write("new", "0::/a/b\n"), root.path()).availableBytes,
            2000U);

  root.write("memory/job/memory.limit_in_bytes", "9000\n");
  root.write("memory/job/memory.usage_in_bytes", "9000\n");
  root.write("memory/job/memory.stat", "inactive_file 1\ntotal_inactive_file 500\n");
  EXPECT_EQ(
      readControlGroupLimits(root.write("old", "3:memory:/job\n"), root.path()).availableBytes,
      500U);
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
}  // namespace anywarp::host
