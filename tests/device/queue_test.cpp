#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <future>
#include <numeric>
#include <thread>

#include "device_fixture.h"

namespace anywarp::cpu {
namespace {

using testing::Each;
using testing::ElementsAre;
using Counter = std::atomic<uint32_t>;
using QueueTest = DeviceTest;

void count(Block* block) { ++dataOf<Counter>(block); }

Address addressOf(const void* pointer) { return reinterpret_cast<Address>(pointer); }

TEST_F(QueueTest, EveryBlockOfAGridRunsOnce) {
  std::vector<uint32_t> runs(7 * 5 * 9);
  run(blocks(
      [](Block* block) {
        const auto [x, y, z] = block->index;
        ++dataOf<std::vector<uint32_t>>(block).at(x + 7 * (y + 5 * z));
      },
      {7, 5, 9}, &runs));
  EXPECT_THAT(runs, Each(1U));
}

TEST_F(QueueTest, WorkRunsWithoutAWaitAndOutlivesItsQueue) {
  std::promise<void> gate;
  std::promise<void> done;
  Counter blocksRun;
  const Ticket first = queue->submit(HostCall{[&] { gate.get_future().wait(); }});
  queue->submit(blocks(count, {100}, &blocksRun));
  queue->submit(HostCall{[&] { done.set_value(); }});
  EXPECT_FALSE(queue->finished(first));
  queue.reset();
  gate.set_value();
  done.get_future().wait();
  EXPECT_EQ(blocksRun, 100U);
}

TEST_F(QueueTest, BlockedHostCallsHoldBackOnlyTheQueuesThatWaitForThem) {
  std::promise<void> gate;
  const std::shared_future<void> opened = gate.get_future();
  Counter dependent;
  const auto waiting = group->createQueue();
  for (int blocked = 0; blocked < 8; ++blocked) {
    const auto other = group->createQueue();
    waiting->submit(WaitFor{other, other->submit(HostCall{[opened] { opened.wait(); }})});
  }
  const Ticket last = waiting->submit(blocks(count, {1}, &dependent));
  Counter independent;
  run(blocks(count, {10}, &independent));
  EXPECT_EQ(independent, 10U);
  EXPECT_EQ(dependent, 0U);
  gate.set_value();
  waiting->wait(last);
  EXPECT_EQ(dependent, 1U);
}

TEST_F(QueueTest, TimestampsBracketTheWorkBetweenThem) {
  const auto before = std::make_shared<uint64_t>();
  const auto after = std::make_shared<uint64_t>();
  queue->submit(Timestamp{before});
  queue->submit(HostCall{[] { usleep(2000); }});
  run(Timestamp{after});
  EXPECT_GE(*after - *before, 2'000'000U);
}

TEST_F(QueueTest, ManyThreadsShareAndCrossQueues) {
  Counter blocksRun;
  std::vector<std::jthread> hosts;
  hosts.reserve(6);
  for (int host = 0; host < 6; ++host) {
    hosts.emplace_back([&] {
      const auto own = group->createQueue();
      for (int step = 0; step < 1000; ++step) {
        own->submit(WaitFor{queue, queue->submit(blocks(count, {1}, &blocksRun))});
        const Ticket ticket = own->submit(blocks(count, {9}, &blocksRun));
        if (step % 7 == 0 || step == 999) {
          own->wait(ticket);
        }
      }
    });
  }
  hosts.clear();
  EXPECT_EQ(blocksRun, 60'000U);
}

TEST_F(QueueTest, NoMoreThreadsWorkThanTheDeviceHas) {
  struct Load {
    Counter now;
    Counter excess;
    uint32_t limit;
  } load{.limit = device.capabilities().multiprocessors};
  const BlockEntry occupy = [](Block* block) {
    auto& load = dataOf<Load>(block);
    load.excess += ++load.now > load.limit || block->worker >= load.limit ? 1 : 0;
    usleep(100);
    --load.now;
  };
  const auto other = group->createQueue();
  const Ticket ticket = other->submit(blocks(occupy, {100}, &load));
  run(blocks(occupy, {100}, &load));
  other->wait(ticket);
  EXPECT_EQ(load.excess, 0U);
}

TEST_F(QueueTest, LargeCopiesAndFillsCoverEveryByte) {
  std::vector<uint32_t> source(1'000'003);
  std::iota(source.begin(), source.end(), 0);
  std::vector<uint32_t> copied(source.size());
  const Extent extent{source.size() * 4};
  run(Copy{{addressOf(copied.data())}, {addressOf(source.data())}, extent});
  EXPECT_TRUE(copied == source);
  run(Fill{{addressOf(copied.data())}, extent, 0x1234, 2});
  EXPECT_TRUE(copied == std::vector<uint32_t>(source.size(), 0x12341234));
}

TEST_F(QueueTest, BoxesLeaveTheirPaddingAlone) {
  const std::string source = "abcdefgh";
  std::string box(14, '.');
  run(Copy{{addressOf(box.data()), 3, 7}, {addressOf(source.data()), 2, 4}, {2, 2, 2}});
  EXPECT_EQ(box, "ab.cd..ef.gh..");
  run(Fill{{addressOf(box.data()), 3, 7}, {1, 2, 2}, '#'});
  EXPECT_EQ(box, "#b.#d..#f.#h..");
  EXPECT_EQ(run(Copy{}), "");
}

TEST_F(QueueTest, KernelsRoundToNearestWhateverTheHostDoes) {
  volatile float sum = 1e-10F;
  std::fesetround(FE_UPWARD);
  run(blocks(
      [](Block* block) { dataOf<volatile float>(block) = dataOf<volatile float>(block) + 1.0F; },
      {1}, const_cast<float*>(&sum)));
  volatile float tiny = 1e-10F;
  volatile float onHost = tiny + 1.0F;
  std::fesetround(FE_TONEAREST);
  EXPECT_EQ(sum, 1.0F);
  EXPECT_GT(onHost, 1.0F);
}

TEST_F(QueueTest, AGridThatOnlySeemsBriefGetsMoreThreads) {
  // By their ids, since two threads may have the same %smid.
  struct Threads {
    std::atomic<std::thread::id> first;
    std::atomic<bool> areSeveral;
  } threads;
  Launch launch = blocks(
      [](Block* block) {
        auto& seen = dataOf<Threads>(block);
        std::thread::id first;
        if (!seen.first.compare_exchange_strong(first, std::this_thread::get_id()) &&
            first != std::this_thread::get_id()) {
          seen.areSeveral = true;
        }
        if (!seen.areSeveral) {
          usleep(1000);
        }
      },
      {2000}, &threads);
  static_cast<const CpuKernel&>(*launch.kernel).blockNanoseconds = 1;
  run(std::move(launch));
  EXPECT_EQ(threads.areSeveral.load(), device.capabilities().multiprocessors > 1);
}

TEST_F(QueueTest, NewThreadsDoNotInheritTheProgramsPin) {
  cpu_set_t cores;
  sched_getaffinity(0, sizeof cores, &cores);
  const int allowed = CPU_COUNT(&cores);
  // A child starts its own threads.
  const pid_t child = fork();
  if (child == 0) {
    CPU_ZERO(&cores);
    CPU_SET(sched_getcpu(), &cores);
    sched_setaffinity(0, sizeof cores, &cores);
    queue->submit(HostCall{[&] {
      sched_getaffinity(0, sizeof cores, &cores);
      _exit(CPU_COUNT(&cores) == allowed ? 0 : 1);
    }});
    pause();
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST_F(QueueTest, AForkedChildDoesNotWaitForItsParentsThreads) {
  Counter state;
  const BlockEntry hold = [](Block* block) {
    for (++dataOf<Counter>(block); dataOf<Counter>(block) == 1;) {
      usleep(100);
    }
  };
  const Ticket ticket = queue->submit(blocks(hold, {1}, &state));
  while (state == 0) {
    usleep(100);
  }
  const pid_t child = fork();
  if (child == 0) {
    queue->wait(ticket);
    _exit(group->fault() ? 7 : 1);
  }
  ++state;
  queue->wait(ticket);
  int status = 0;
  waitpid(child, &status, 0);
  EXPECT_THAT((std::array{WIFEXITED(status) ? 1 : 0, WEXITSTATUS(status)}), ElementsAre(1, 7));
  EXPECT_FALSE(group->fault());
}

}  // namespace
}  // namespace anywarp::cpu
