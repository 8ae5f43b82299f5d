// The stand-in for the kernel's driver, through the real ROCr and without anywarp. It needs two
// cards.
#include <gtest/gtest.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <numeric>
#include <set>
#include <thread>

#include "driver_test/client.h"

namespace simulator {
namespace {

using Words = Client::Words;

Client& client() {
  static auto* const instance = new Client;
  return *instance;
}

Words counting(uint32_t (*of)(uint32_t) = [](uint32_t i) { return i; }) {
  Words words(Client::kItems);
  std::iota(words.begin(), words.end(), 0);
  std::ranges::transform(words, words.begin(), of);
  return words;
}

const Words kTripled = counting([](uint32_t i) { return 3 * i + 1; });

uint32_t* freshOnCard() { return Client::onCard(client().cards[0]); }

/// A kernel that runs until release().
struct HeldKernel {
  HeldKernel() {
    client().submit(packet);
    while (std::atomic_ref(words[0]) == 0) {
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    }
  }

  void release() const { std::atomic_ref<uint32_t>(words[1]).store(1); }

  uint32_t* words = client().onHost();
  hsa_kernel_dispatch_packet_t packet = client().packetFor("meet", &words[0], &words[1]);
};

TEST(SimulatedDriver, DescribesTheCardThatWasAskedFor) {
  EXPECT_EQ(client().target, std::getenv("EXPECTED_TARGET"));
  EXPECT_EQ(client().cards.size(), 2);
  uint32_t lanes = 0;
  ok(hsa_agent_get_info(client().cards[1], HSA_AGENT_INFO_WAVEFRONT_SIZE, &lanes));
  EXPECT_EQ(lanes, client().target.starts_with("gfx9") ? 64 : 32);
}

TEST(SimulatedDriver, CopiesToTheCardAndBack) {
  EXPECT_EQ(client().download(client().upload(counting())), counting());
}

TEST(SimulatedDriver, FreshMemoryHoldsGarbage) {
  const Words words = client().download(freshOnCard());
  EXPECT_GT(std::set(words.begin(), words.end()).size(), words.size() / 2);
}

TEST(SimulatedDriver, RunsPacketsInOrderAroundTheRing) {
  uint32_t* words = client().upload(counting());
  Words expected = counting();
  hsa_kernel_dispatch_packet_t packet = client().packetFor("triple", words, words);
  const hsa_signal_t done = std::exchange(packet.completion_signal, {});
  for (uint32_t round = 0; round < 150; ++round) {
    client().submit(packet);
    std::ranges::transform(expected, expected.begin(), [](uint32_t word) { return 3 * word + 1; });
  }
  client().submit(hsa_barrier_and_packet_t{.header = headerFor(HSA_PACKET_TYPE_BARRIER_AND),
                                           .completion_signal = done});
  Client::wait(done);
  EXPECT_EQ(client().download(words), expected);
}

TEST(SimulatedDriver, APacketWithoutTheBarrierBitOvertakes) {
  const HeldKernel first;
  uint32_t* words = client().onHost();
  hsa_kernel_dispatch_packet_t second = client().packetFor("meet", &first.words[1], words);
  second.header &= ~(1 << HSA_PACKET_HEADER_BARRIER);
  words[0] = 1;
  client().run(second);
  EXPECT_EQ(hsa_signal_load_scacquire(first.packet.completion_signal), 0);
}

TEST(SimulatedDriver, ABarrierPacketWaitsForItsSignal) {
  const hsa_signal_t gate = Client::newSignal();
  client().submit(hsa_barrier_and_packet_t{.header = headerFor(HSA_PACKET_TYPE_BARRIER_AND),
                                           .dep_signal = {{}, {}, gate}});
  uint32_t* results = client().onHost();
  const auto packet = client().packetFor("triple", results, client().upload(counting()));
  client().submit(packet);
  std::this_thread::sleep_for(std::chrono::milliseconds(30));
  EXPECT_EQ(results[0], 0);
  hsa_signal_store_screlease(gate, 0);
  Client::wait(packet.completion_signal);
  EXPECT_EQ(Words(results, results + Client::kItems), kTripled);
}

TEST(SimulatedDriver, StampsAPacketWithTimesBetweenTheHosts) {
  ok(hsa_amd_profiling_set_profiler_enabled(client().queue, 1));
  const HeldKernel kernel;
  uint64_t meanwhile = 0;
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  ok(hsa_system_get_info(HSA_SYSTEM_INFO_TIMESTAMP, &meanwhile));
  std::this_thread::sleep_for(std::chrono::milliseconds(5));
  kernel.release();
  Client::wait(kernel.packet.completion_signal);
  hsa_amd_profiling_dispatch_time_t time{};
  ok(hsa_amd_profiling_get_dispatch_time(client().cards[0], kernel.packet.completion_signal,
                                         &time));
  EXPECT_LT(time.start, meanwhile);
  EXPECT_GT(time.end, meanwhile);
}

TEST(SimulatedDriver, AsksTheRuntimeForScratch) {
  const uint32_t* indices = client().upload(counting([](uint32_t i) { return 7 * i; }));
  // The second is so large that ROCr lends it for one dispatch only.
  for (const uint32_t extraBytes : {0, 60'000, 0}) {
    uint32_t* results = freshOnCard();
    auto packet = client().packetFor("permute", results, const_cast<uint32_t*>(indices));
    ASSERT_GE(packet.private_segment_size, 1200);
    packet.private_segment_size += extraBytes;
    client().run(packet);
    EXPECT_EQ(client().download(results),
              counting([](uint32_t i) { return (7 * i % 300) * (7 * i % 300) + i; }));
  }
}

TEST(SimulatedDriver, MapsOneMemoryAtTwoAddresses) {
  constexpr size_t kBytes = 2 << 20;
  const hsa_agent_t card = client().cards[0];
  hsa_amd_vmem_alloc_handle_t memory{};
  ok(hsa_amd_vmem_handle_create(
      Client::poolOf(card, HSA_AMD_MEMORY_POOL_GLOBAL_FLAG_COARSE_GRAINED), kBytes,
      MEMORY_TYPE_PINNED, 0, &memory));
  std::array<void*, 2> views{};
  for (void*& view : views) {
    const hsa_amd_memory_access_desc_t rights{HSA_ACCESS_PERMISSION_RW, card};
    ok(hsa_amd_vmem_address_reserve_align(&view, kBytes, 0, kBytes, 0));
    ok(hsa_amd_vmem_map(view, kBytes, 0, memory, 0));
    ok(hsa_amd_vmem_set_access(view, kBytes, &rights, 1));
  }
  client().run(client().packetFor("triple", views[0], client().upload(counting())));
  ok(hsa_amd_vmem_unmap(views[0], kBytes));
  EXPECT_EQ(client().download(static_cast<uint32_t*>(views[1])), kTripled);
}

TEST(SimulatedDriver, ReachesLockedMemoryAtItsOwnAddress) {
  Words words = counting();
  void* forCard = nullptr;
  ok(hsa_amd_memory_lock(words.data(), words.size() * 4, client().cards.data(), 1, &forCard));
  ASSERT_EQ(forCard, words.data());
  client().run(client().packetFor("triple", forCard, forCard));
  EXPECT_EQ(words, kTripled);
}

TEST(SimulatedDriver, ReachesAPeerThatAllowsIt) {
  uint32_t* theirs = Client::onCard(client().cards[1]);
  ok(hsa_amd_agents_allow_access(2, client().cards.data(), nullptr, theirs));
  client().run(client().packetFor("triple", theirs, client().upload(counting())));
  EXPECT_EQ(client().download(theirs), kTripled);
}

/// Each statement runs in a process of its own.
class SimulatedDriverDeathTest : public testing::Test {
  void SetUp() override { GTEST_FLAG_SET(death_test_style, "threadsafe"); }
};

const testing::ExitedWithCode kMisuse(86);
const testing::ExitedWithCode kSuccess(0);

void exitIfItFaults(uint32_t* address) {
  client().submit(client().packetFor("triple", address, freshOnCard()));
  const uint64_t page = reinterpret_cast<uint64_t>(address) / 4096 * 4096;
  _exit(becomes(client().hasFaulted) && client().faultAddress - page <= 4096 ? 0 : 1);
}

TEST_F(SimulatedDriverDeathTest, TheHostCannotTouchDeviceMemory) {
  EXPECT_EXIT(*static_cast<volatile uint32_t*>(freshOnCard()) = 1, testing::KilledBySignal(SIGBUS),
              "");
}

TEST_F(SimulatedDriverDeathTest, AKernelFaultsOnWhatIsNotMappedToItsCard) {
  EXPECT_EXIT(exitIfItFaults(counting().data()), kSuccess, "page fault");
  EXPECT_EXIT(exitIfItFaults(Client::onCard(client().cards[1])), kSuccess, "page fault");
}

TEST_F(SimulatedDriverDeathTest, ATrapIsAnErrorOfItsQueue) {
  const auto trap = [] {
    client().submit(client().packetFor("give_up", nullptr, nullptr));
    _exit(becomes(client().hasQueueError) && client().queueError == HSA_STATUS_ERROR_EXCEPTION ? 0
                                                                                               : 1);
  };
  EXPECT_EXIT(trap(), kSuccess, "");
}

TEST_F(SimulatedDriverDeathTest, AMalformedPacketIsMisuse) {
  const auto runWith = [](auto change) {
    auto packet = client().packetFor("permute", freshOnCard(), freshOnCard());
    change(packet);
    client().run(packet);
  };
  EXPECT_EXIT(runWith([](auto& packet) { packet.grid_size_y = 2; }), kMisuse, "along axis 1");
  EXPECT_EXIT(runWith([](auto& packet) { packet.workgroup_size_x = 1025; }), kMisuse, "too large");
  EXPECT_EXIT(runWith([](auto& packet) { packet.private_segment_size = 4; }), kMisuse, "private");
  EXPECT_EXIT(runWith([](auto& packet) { packet.header |= 3 << 9; }), kMisuse, "malformed");
}

TEST_F(SimulatedDriverDeathTest, StoresMustBeReleasedBeforeTheHostIsWoken) {
  const auto runUnreleased = [] {
    auto packet = client().packetFor("triple", freshOnCard(), freshOnCard());
    packet.header = headerFor(HSA_PACKET_TYPE_KERNEL_DISPATCH, HSA_FENCE_SCOPE_AGENT);
    client().run(packet);
  };
  EXPECT_EXIT(runUnreleased(), kMisuse, "no fence has released");
}

TEST_F(SimulatedDriverDeathTest, WhatARunningKernelUsesMustLast) {
  const auto meanwhile = [](auto action) {
    const HeldKernel kernel;
    action(kernel.packet);
    kernel.release();
    _exit(becomes(client().hasFaulted) ? 0 : 1);
  };
  // A wave that starts late stores through the changed pointer, which must miss the releasing word.
  EXPECT_EXIT(
      meanwhile([](auto& packet) { *static_cast<uint32_t**>(packet.kernarg_address) += 2; }),
      kMisuse, "changed while their kernel ran");
  EXPECT_EXIT(meanwhile([](auto& packet) { hsa_signal_destroy(packet.completion_signal); }),
              kMisuse, "destroyed");
  EXPECT_EXIT(meanwhile([](auto& packet) { hsa_amd_memory_pool_free(packet.kernarg_address); }),
              kSuccess, "page fault");
}

}  // namespace
}  // namespace simulator
