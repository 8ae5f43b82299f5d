#include "device/host/host_work.h"
#include "device/host_executor.h"
#include "device_fixture.h"

namespace anywarp::cpu {
namespace {

using HostWorkTest = DeviceTest;
using testing::HasSubstr;

template <typename Body>
void shareTasks(HostExecutor& place, uint64_t count, const Body& body) {
  place.share(
      count, [](const void* it, uint64_t index) { (*static_cast<const Body*>(it))(index); }, &body);
}

/// Each task waits for all the others.
void meetAllThreads(HostExecutor& place) {
  std::atomic<uint32_t> arrived = 0;
  place.gatherThreads();
  shareTasks(place, place.threads(), [&](uint64_t /*index*/) {
    for (++arrived; arrived < place.threads();) {
    }
  });
}

TEST_F(HostWorkTest, RunsEachTaskOfEachRoundOnce) {
  std::vector<int> runs(37);
  const auto rounds = [&](HostExecutor& place) {
    for (int round = 0; round < 500; ++round) {
      shareTasks(place, runs.size(), [&](uint64_t index) { ++runs[index]; });
    }
  };
  EXPECT_EQ(run(HostWork{"rounds", true, rounds}), "");
  EXPECT_THAT(runs, testing::Each(500));
}

TEST_F(HostWorkTest, GathersThreadsWhileOtherWorkHoldsThePool) {
  std::atomic<bool> met = false;
  const std::shared_ptr<Queue> other = group->createQueue();
  const auto block = [&](HostExecutor& /*place*/) {
    while (!met) {
    }
  };
  const auto meet = [&](HostExecutor& place) {
    const Ticket blocked = other->submit(HostWork{"block", false, block});
    meetAllThreads(place);
    met = blocked != 0;
  };
  EXPECT_EQ(run(HostWork{"meet", true, meet}), "");
  other->wait(other->lastSubmitted());
}

TEST_F(HostWorkTest, AWildOperandIsAStickyFaultThatSkipsLaterWork) {
  const auto wild = [](HostExecutor& place) {
    shareTasks(place, 8, [&](uint64_t) { place.reach({64}, {4}, HostExecutor::Access::Read); });
  };
  EXPECT_THAT(run(HostWork{"gemm", true, wild}), HasSubstr("gemm: illegal memory access"));
  bool ran = false;
  run(HostWork{"later", false, [&](HostExecutor& /*place*/) { ran = true; }});
  EXPECT_FALSE(ran);
}

TEST_F(HostWorkTest, StagingTakesBackTheRowsAndNotTheGaps) {
  std::array<char, 8> memory{};
  const auto fill = [&](HostExecutor& place) {
    const Pitched box{reinterpret_cast<Address>(memory.data()), 3};
    std::memset(place.reach(box, {2, 3}, HostExecutor::Access::ReadAndWrite), 1, memory.size());
    EXPECT_THAT(memory, testing::Each(0));
  };
  const auto copier = [&](const Copy& copy) {
    for (uint64_t row = 0; row < copy.extent.rows; ++row) {
      const auto at = [&](const Pitched& box) {
        return reinterpret_cast<void*>(box.address + row * box.rowPitch);
      };
      std::memcpy(at(copy.destination), at(copy.source), copy.extent.rowBytes);
    }
  };
  EXPECT_FALSE(host::runStaged({"fill", false, fill}, copier));
  EXPECT_THAT(memory, testing::ElementsAre(1, 1, 0, 1, 1, 0, 1, 1));
}

}  // namespace
}  // namespace anywarp::cpu
