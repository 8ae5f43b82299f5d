#include <csignal>

#include "device_fixture.h"

namespace anywarp::cpu {
namespace {

using testing::HasSubstr;
using FaultTest = DeviceTest;

constexpr Address kUnmapped = 0x1230;

ANYWARP_KERNEL_FRAME void strayWrite(Block* /*block*/) {
  *reinterpret_cast<volatile int*>(kUnmapped) = 1;
}

ANYWARP_KERNEL_FRAME uint64_t serve(Block* block, Service service, uint64_t first,
                                    uint64_t second = 0) {
  const std::array<uint64_t, kServiceArguments> arguments{first, second};
  return block->callbacks->service(block, 0, service, arguments.data());
}

TEST_F(FaultTest, AnUnmappedAddressIsStickyInItsGroupAlone) {
  const BlockEntry mark = [](Block* block) { dataOf<bool>(block) = true; };
  EXPECT_EQ(run(blocks(strayWrite, {1000})),
            "kernel probe: illegal memory access at address 0x1230.");
  EXPECT_EQ(group->fault()->status(), Status::IllegalAddress);

  bool launched = false;
  bool called = false;
  run(blocks(mark, {1}, &launched));
  run(HostCall{[&] { called = true; }});
  EXPECT_FALSE(launched);
  EXPECT_TRUE(called);

  const auto healthy = device.createQueueGroup()->createQueue();
  healthy->wait(healthy->submit(blocks(mark, {1}, &launched)));
  EXPECT_TRUE(launched);
}

ANYWARP_KERNEL_FRAME Suspension pollOrFault(Block* block, WarpState* /*state*/, uint32_t /*warp*/) {
  if (block->index[0] == 9) {
    strayWrite(block);
  }
  return Suspension::Poll;
}

TEST_F(FaultTest, AFaultCancelsBlocksThatPoll) {
  EXPECT_THAT(run(warps(pollOrFault, {10}, {64})), HasSubstr("illegal memory access"));
}

ANYWARP_KERNEL_FRAME void recurse(Block* block, uint32_t depth) {
  if (depth != UINT32_MAX) {
    recurse(block, depth + 1);
  }
}

TEST_F(FaultTest, EndlessRecursionIsNamed) {
  EXPECT_THAT(run(threads(recurse, {2}, {1})), HasSubstr("overflowed the stack"));
}

TEST_F(FaultTest, ACopyToAnUnmappedAddressIsAFault) {
  const int source = 0;
  EXPECT_THAT(run(Copy{{kUnmapped}, {reinterpret_cast<Address>(&source)}, {4}}),
              HasSubstr("a memory copy: illegal memory access"));
}

ANYWARP_KERNEL_FRAME void failAssertion(Block* block) {
  const std::array<uint64_t, kServiceArguments> arguments{reinterpret_cast<uint64_t>("n < 3"),
                                                          reinterpret_cast<uint64_t>("a.cu"), 12,
                                                          reinterpret_cast<uint64_t>("void f()")};
  block->callbacks->service(block, 0, Service::AssertFail, arguments.data());
  block->callbacks->trap(block, Trap::Assertion);
}

TEST_F(FaultTest, AnAssertionPrintsAsCudaDoes) {
  testing::internal::CaptureStderr();
  run(blocks(failAssertion, {1}));
  EXPECT_EQ(testing::internal::GetCapturedStderr(),
            "a.cu:12: void f(): block: [0,0,0], thread: [0,0,0] Assertion `n < 3` failed.\n");
  EXPECT_EQ(group->fault()->status(), Status::AssertionFailed);
}

ANYWARP_KERNEL_FRAME void freeTwice(Block* block) {
  const uint64_t address = serve(block, Service::Malloc, 100, 256);
  *reinterpret_cast<int*>(address) = 1;
  serve(block, Service::Free, address);
  dataOf<bool>(block) = address % 256 == 0 && serve(block, Service::Malloc, UINT64_MAX) == 0;
  serve(block, Service::Free, address);
}

TEST_F(FaultTest, FreeingTwiceInAKernelIsAFault) {
  bool allocated = false;
  EXPECT_THAT(run(blocks(freeTwice, {1}, &allocated)), HasSubstr("already free"));
  EXPECT_TRUE(allocated);
}

TEST_F(FaultTest, TheProgramsOwnFaultsReachItsOwnHandler) {
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  const auto faultAfterAKernel = [&] {
    std::signal(SIGSEGV, [](int) { _exit(42); });
    run(blocks(strayWrite, {1}));
    strayWrite(nullptr);
  };
  EXPECT_EXIT(faultAfterAKernel(), testing::ExitedWithCode(42), "");
}

TEST_F(FaultTest, ExhaustedMemoryIsAnError) {
  EXPECT_THAT([&] { device.allocate(uint64_t{1} << 60, MemoryKind::Device); },
              testing::ThrowsMessage<Error>(HasSubstr("cannot allocate")));
}

}  // namespace
}  // namespace anywarp::cpu
