#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "vulkan/test_device.h"

namespace anywarp::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// `body` finds the address of its thread's output word in %own.
TestKernel kernelWith(const std::string& body, Dim3 grid, Dim3 block,
                      const std::string& declarations = "") {
  return {.ptx = kernelOpening(declarations) +
                 ".reg .b32 %r<4>; .reg .b64 %own, %d<4>; .reg .b16 %h; .reg .pred %p;\n"
                 "mad.wide.u32 %own, %global, 4, %out;\n" +
                 body + "\nret;\n}\n",
          .grid = grid,
          .block = block,
          .outputWords = grid.count() * block.count()};
}

std::vector<uint32_t> countFrom(uint32_t first, size_t count) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

void expectFailure(const TestKernel& kernel, const char* cause,
                   const vulkan::Traits& traits = deviceTraits()) {
  EXPECT_THAT([&] { runOnVulkan(kernel, traits); }, ThrowsMessage<Error>(HasSubstr(cause)));
}

TEST(Device, SplitsAGridThatIsPastItsLimit) {
  const TestKernel kernel = kernelWith("st.global.u32 [%own], %block;", {150'000}, {});
  EXPECT_EQ(runOnVulkan(kernel), countFrom(0, 150'000));
}

TEST(Device, SpillsSharedMemoryAndKeepsBlocksApart) {
  TestKernel kernel = kernelWith(R"(
    mov.u32 %r0, tile; mad.lo.u32 %r1, %thread, 3000, %r0; st.shared.u32 [%r1], %global;
    bar.sync 0;
    xor.b32 %r1, %thread, 33; mad.lo.u32 %r1, %r1, 3000, %r0; ld.shared.u32 %r1, [%r1];
    xor.b32 %r1, %r1, 33; st.global.u32 [%own], %r1;)",
                                 {700}, {64}, ".extern .shared .align 4 .b8 tile[];");
  kernel.dynamicSharedBytes = 64 * 3000;
  EXPECT_EQ(runOnVulkan(kernel), countFrom(0, 700 * 64));
}

TEST(Device, ABlockCanWaitForTheOneBeforeIt) {
  const TestKernel kernel = kernelWith(R"(
    mov.u32 %r0, 0; setp.eq.u32 %p, %block, 0; @%p bra go;
    wait: ld.acquire.gpu.u32 %r0, [%own+-4]; setp.eq.u32 %p, %r0, 0; @%p bra wait;
    go: add.u32 %r0, %r0, 1; st.release.gpu.u32 [%own], %r0;)",
                                       {300}, {});
  EXPECT_EQ(runOnVulkan(kernel), countFrom(1, 300));
}

// As CUB's scan of 64-bit numbers does.
TEST(Device, ABlockCanPollAStatusAndAValueOf128Bits) {
  TestKernel kernel = kernelWith(R"(
    .reg .b128 %pair; mad.wide.u32 %own, %block, 16, %out;
    mov.u64 %d1, 0; setp.eq.u32 %p, %block, 0; @%p bra go;
    wait: ld.relaxed.gpu.b128 %pair, [%own+-16]; mov.b128 {%d0, %d1}, %pair;
    setp.eq.u64 %p, %d0, 0; vote.sync.any.pred %p, %p, -1; @%p bra wait;
    go: add.u64 %d1, %d1, 3; mov.u64 %d0, 1; mov.b128 %pair, {%d0, %d1};
    st.relaxed.gpu.b128 [%own], %pair;)",
                                 {3}, {32});
  kernel.outputWords = 12;
  EXPECT_THAT(runOnVulkan(kernel), ElementsAre(1, 0, 3, 0, 1, 0, 6, 0, 1, 0, 9, 0));
}

TEST(Device, AGuardedLoadDoesNotHappen) {
  const TestKernel kernel = kernelWith(R"(
    mov.u32 %r0, 5; setp.ne.u32 %p, %number, 0; cvt.u64.u32 %d0, %number;
    @%p ld.global.u32 %r0, [%d0]; st.global.u32 [%own], %r0;)",
                                       {}, {40});
  EXPECT_THAT(runOnVulkan(kernel), Each(5));
}

TEST(Device, APointerInManagedMemoryIsTranslated) {
  TestKernel kernel = kernelWith(R"(
    st.global.u64 [%in], %out; membar.gl; ld.volatile.global.u64 %d0, [%in]; st.u32 [%d0], 7;)",
                                 {}, {});
  kernel.input = {0, 0};
  EXPECT_THAT(runOnVulkan(kernel, deviceTraits(), MemoryKind::Managed), ElementsAre(7));
}

TEST(Device, AWholeWarpIsReducedByItsSubgroup) {
  vulkan::Traits traits = deviceTraits();
  traits.warpWidth = std::min(traits.subgroupSize, 32U);
  const TestKernel kernel =
      kernelWith("redux.sync.add.u32 %r0, 3, -1; st.u32 [%own], %r0;", {2}, {64});
  EXPECT_THAT(runOnVulkan(kernel, traits), Each(3 * traits.warpWidth));
}

TEST(Device, AButterflyStaysInItsWarp) {
  vulkan::Traits traits = deviceTraits();
  traits.warpWidth = std::min(traits.subgroupSize, 32U);
  const TestKernel kernel = kernelWith(
      "shfl.sync.bfly.b32 %r0, %global, 3, 31, -1; xor.b32 %r0, %r0, 3; st.u32 [%own], %r0;", {5},
      {traits.warpWidth});
  EXPECT_EQ(runOnVulkan(kernel, traits), countFrom(0, size_t{5} * traits.warpWidth));
}

TEST(Device, ABlockOfOneWarpNeedsNoBarrier) {
  const TestKernel kernel = kernelWith(R"(
    .shared .b32 tile[32]; .reg .b32 %mine, %other;
    mov.u32 %r0, tile; xor.b32 %other, %lane, 31;
    mad.lo.u32 %mine, %lane, 4, %r0; mad.lo.u32 %other, %other, 4, %r0;
    st.shared.u32 [%mine], %global; ld.shared.u32 %r0, [%other];
    st.shared.u32 [%mine], %r0; ld.shared.u32 %r0, [%other]; st.u32 [%own], %r0;)",
                                       {3}, {32});
  EXPECT_EQ(runOnVulkan(kernel, deviceTraits()), countFrom(0, 96));
}

TEST(Device, APointerCanLieBeforeALocalArray) {
  const TestKernel kernel = kernelWith(R"(
    .local .align 4 .b32 words[4]; mov.u64 %d0, words; st.local.v4.u32 [%d0], {1, 2, 4, 8};
    and.b32 %r1, %thread, 3; mad.wide.u32 %d1, %r1, 4, %d0; mov.u32 %r0, 0; mov.u32 %r3, 0;
    back: ld.local.u32 %r2, [%d1]; add.u32 %r0, %r0, %r2; sub.u64 %d1, %d1, 4;
    add.u32 %r3, %r3, 1; setp.lt.u32 %p, %r3, 9; setp.ge.and.u64 %p, %d1, %d0, %p; @%p bra back;
    mad.lo.u32 %r0, %r3, 100, %r0; st.u32 [%own], %r0;)",
                                       {}, {4});
  EXPECT_THAT(runOnVulkan(kernel), ElementsAre(101, 203, 307, 415));
}

TEST(Device, ALoopOfWarpVotesCanShareItsHeaderWithALoopOfBarriers) {
  const TestKernel kernel = kernelWith(R"(
    mov.u32 %r0, 0; mov.u32 %r1, 0; shr.u32 %r2, %thread, 5;
    head: add.u32 %r0, %r0, 1; setp.le.u32 %p, %r0, %r2; vote.sync.any.pred %p, %p, -1;
    @%p bra head;
    setp.eq.u32 %p, %lane, 0; bar.red.popc.u32 %r3, 0, %p; add.u32 %r1, %r1, %r3;
    setp.lt.u32 %p, %r1, 6; @%p bra head;
    sub.u32 %r0, %r0, %r2; mad.lo.u32 %r0, %r1, 10, %r0; st.u32 [%own], %r0;)",
                                       {}, {96});
  EXPECT_THAT(runOnVulkan(kernel), Each(62));
}

/// The device's own warps, and those of a GPU with subgroups of 32 and of 64, scaled down.
std::vector<vulkan::Traits> everyWarpMapping() {
  std::vector<vulkan::Traits> all(3, deviceTraits());
  all[1].warpWidth = std::min(all[1].subgroupSize, 32U);
  all[2].warpWidth = all[2].subgroupSize / 2;
  return all;
}

// As nvcc writes a loop with `if (lane % 2 == 0) atomicAdd(...)` in it. Pairs go round unequally.
TEST(TwoPaths, PairsMeetFromTwoCopiesOfALoop) {
  const TestKernel kernel = kernelWith(R"(
    .reg .b32 %pair, %left;
    and.b32 %r0, %lane, 30; shl.b32 %pair, 3, %r0; and.b32 %left, %thread, 6;
    add.u32 %left, %left, 2;
    mov.u32 %r1, %global; and.b32 %r0, %lane, 1; setp.eq.u32 %p, %r0, 0; @%p bra even;
    odd: shfl.sync.bfly.b32 %r1, %r1, 1, 31, %pair;
    sub.u32 %left, %left, 1; setp.ne.u32 %p, %left, 0; @%p bra odd; bra done;
    even: red.global.add.u32 [%own], 2; sub.u32 %r1, %r1, 2;
    shfl.sync.bfly.b32 %r1, %r1, 1, 31, %pair;
    sub.u32 %left, %left, 1; setp.ne.u32 %p, %left, 0; @%p bra even;
    done: red.global.add.u32 [%own], %r1;)",
                                       {2}, {70});
  std::vector<uint32_t> expected = countFrom(0, 140);
  for (uint32_t global = 0; global < expected.size(); ++global) {
    const uint32_t rounds = (global % 70 & 6) + 2;
    expected[global] += global % 2 == 0 ? rounds : -rounds;
  }
  for (const vulkan::Traits& traits : everyWarpMapping()) {
    EXPECT_EQ(runOnVulkan(kernel, traits), expected) << "warps of " << traits.warpWidth;
  }
}

TEST(TwoPaths, AWarpWaitsForAPairThatMeetsFirstAndNotForLanesThatExit) {
  const TestKernel kernel = kernelWith(R"(
    setp.ge.u32 %p, %lane, 30; @%p st.u32 [%own], 0x3ffffffd; @%p ret;
    setp.lt.u32 %p, %lane, 2; @%p bra pair;
    vote.sync.ballot.b32 %r0, !%p, -1; st.u32 [%own], %r0; ret;
    pair: setp.eq.u32 %p, %lane, 1; vote.sync.ballot.b32 %r0, %p, 3; shr.u32 %r0, %r0, %lane;
    setp.eq.u32 %p, %r0, 2; vote.sync.ballot.b32 %r0, %p, -1; st.volatile.u32 [%own], %r0;)",
                                       {}, {64});
  EXPECT_THAT(runOnVulkan(kernel), Each(0x3ffffffd));
}

TEST(TwoPaths, ThreadsMeetAtDifferentBarriers) {
  for (const std::string parting : {"and.b32 %r2, %thread, 1;", "and.b32 %r2, %thread, 32;"}) {
    const TestKernel kernel = kernelWith(parting + R"(
      .shared .b32 tile[64]; .reg .b32 %mine, %other;
      mov.u32 %r0, tile; xor.b32 %other, %thread, 33;
      mad.lo.u32 %mine, %thread, 4, %r0; mad.lo.u32 %other, %other, 4, %r0;
      setp.eq.u32 %p, %r2, 0; @%p bra second;
      st.shared.u32 [%mine], %global; barrier.sync 0; ld.shared.u32 %r0, [%other]; bra done;
      second: atom.shared.exch.b32 %r0, [%mine], %global; barrier.sync 0;
      atom.shared.add.u32 %r0, [%other], 1;
      done: xor.b32 %r0, %r0, 33; st.u32 [%own], %r0;)",
                                         {3}, {64});
    EXPECT_EQ(runOnVulkan(kernel), countFrom(0, 192)) << parting;
  }
}

/// Each makes an address in %d0 that is %number bytes past an aligned one.
constexpr std::array kOffsetAddresses{
    "cvt.u64.u32 %d0, %number; add.u64 %d0, %d0, %own;",
    "mad.wide.u32 %d0, %number, %thread, %out;",
    "ld.global.u32 %r0, [%in]; cvt.u64.u32 %d0, %r0; add.u64 %d0, %d0, %own;",
    R"(.shared .align 8 .b8 bytes[64]; cvta.shared.u64 %d0, bytes;
       mad.wide.u32 %d0, %number, 1, %d0;)",
    R"(.local .align 8 .b8 bytes[64]; cvta.local.u64 %d0, bytes; st.u64 [%d0], %out;
       mad.wide.u32 %d0, %number, 1, %d0;)",
    R"(mov.u64 %d1, %out; mov.u32 %r0, 0;
       step: mov.u64 %d0, %d1; mad.wide.u32 %d1, %number, 1, %d0; st.u8 [%d0], 0;
       add.u32 %r0, %r0, 1; setp.le.u32 %p, %r0, %thread; @%p bra step;)",
};

TEST(Alignment, AMisalignedAccessFailsWhereverItsAddressComesFrom) {
  for (const std::string address : kOffsetAddresses) {
    for (const char* access :
         {"ld.volatile.u32 %r1, [%d0]; st.u32 [%own], %r1;",
          "st.volatile.u32 [%d0], 1; ld.u8 %r1, [%d0+2]; st.u32 [%own], %r1;"}) {
      SCOPED_TRACE(address + access);
      TestKernel kernel = kernelWith(address + access, {}, {2});
      kernel.outputWords = 8;
      kernel.input = {kernel.number = 4};
      EXPECT_NO_THROW(runOnVulkan(kernel));
      kernel.input = {kernel.number = 2};
      expectFailure(kernel, "misaligned address");
    }
  }
}

TEST(Alignment, AnOddParameterThatNoAccessTakesIsHarmless) {
  TestKernel kernel = kernelWith(R"(
    mad.wide.u32 %d0, %number, 1, %in; and.b32 %r1, %number, 3; setp.eq.u32 %p, %r1, 0;
    ld.u8 %r0, [%d0]; @%p ld.u32 %r0, [%d0]; ld.u16 %h, [%d0+1]; cvt.u32.u16 %r1, %h;
    add.u32 %r0, %r0, %r1; st.u32 [%own], %r0;)",
                                 {}, {});
  kernel.input = {0x04030201};
  kernel.number = 1;
  EXPECT_THAT(runOnVulkan(kernel), ElementsAre(0x0405));
}

TEST(WeakerDevice, AddsFloatsAtomicallyBySwapping) {
  vulkan::Traits traits = deviceTraits();
  traits.bufferFloatAtomics = traits.sharedFloatAtomics = false;
  const TestKernel kernel = kernelWith("red.global.add.f32 [%out], 0.5;", {20}, {100});
  EXPECT_EQ(std::bit_cast<float>(runOnVulkan(kernel, traits)[0]), 1000);
}

TEST(WeakerDevice, ComputesExactlyWithoutAFusedFma) {
  vulkan::Traits traits = deviceTraits();
  traits.fmaInstruction.f32 = traits.fusesFma.f32 = false;
  constexpr float kNearOne = 1 + 0x1p-13F;
  TestKernel kernel = kernelWith(R"(
    fma.rn.f32 %r0, %number, %number, -1.0; div.rn.f32 %r1, 3.0, %number; sqrt.rn.f32 %r2, %number;
    st.v4.b32 [%out], {%r0, %r1, %r2, 0};)",
                                 {}, {4});
  kernel.number = std::bit_cast<uint32_t>(kNearOne);
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  EXPECT_THAT(runOnVulkan(kernel, traits),
              ElementsAre(bits(std::fma(kNearOne, kNearOne, -1.0F)), bits(3 / kNearOne),
                          bits(std::sqrt(kNearOne)), 0));
}

TEST(Refusal, NamesWhatVulkanCannotDo) {
  expectFailure(kernelWith("call again;", {}, {}, ".func again() { membar.gl; call again; ret; }"),
                "recursive");
  expectFailure(kernelWith("call (%d0), malloc, (%out); st.u64 [%out], %d0;", {}, {2},
                           ".extern .func (.param .b64 p) malloc(.param .b64 bytes);"),
                "malloc");
}

/// Each function calls the one before it twice, and the first has a branch.
TestKernel kernelWithNestedCalls(int depth) {
  std::string functions = R"(.func f0(.reg .b64 at) {
    .reg .b32 r; .reg .pred p; ld.u32 r, [at]; setp.gt.u32 p, r, 99; @p bra end;
    add.u32 r, r, 1; st.u32 [at], r; end: ret; })";
  for (int level = 1; level <= depth; ++level) {
    functions += formatted(".func f{0}(.reg .b64 at) {{ call f{1}, (at); call f{1}, (at); ret; }}",
                           level, level - 1);
  }
  return kernelWith(formatted("st.u32 [%own], 0; call f{}, (%own);", depth), {}, {2}, functions);
}

TEST(Refusal, ComesBeforeCallsAreInlinedWithoutEnd) {
  EXPECT_THAT(runOnVulkan(kernelWithNestedCalls(5)), Each(32));
  for (const int depth : {14, 70}) {
    expectFailure(kernelWithNestedCalls(depth), "the limit is 16000");
  }
}

TEST(Refusal, NamesWhatTheDeviceLacks) {
  vulkan::Traits traits = deviceTraits();
  traits.clock = vulkan::Clock::None;
  expectFailure(kernelWith("mov.u64 %d0, %clock64; st.u64 [%out], %d0;", {}, {2}), "clock", traits);
}

TEST(Fault, LanesThatWouldMeetOutOfStepAreNoWrongAnswer) {
  expectFailure(kernelWith(R"(
    mov.u32 %r0, 0; setp.lt.u32 %p, %lane, 16; @%p bra later;
    shfl.sync.bfly.b32 %r0, %lane, 16, 31, -1; st.volatile.u32 [%own], %r0;
    later: shfl.sync.idx.b32 %r0, %lane, 20, 31, -1; st.u32 [%own], %r0;)",
                           {}, {32}),
                "another path");
}

TEST(Fault, ADeadlockBetweenPathsDoesNotHang) {
  expectFailure(kernelWith(R"(
    setp.lt.u32 %p, %lane, 16; @%p bra other;
    bar.warp.sync -1; st.u32 [%own], 1; vote.sync.ballot.b32 %r0, %p, -1; st.u32 [%own], %r0; ret;
    other: vote.sync.ballot.b32 %r0, %p, -1; st.volatile.u32 [%own], %r0;)",
                           {}, {32}),
                "another path");
}

TEST(Fault, ALockThatOnlyShowsWhileRunningDoesNotHang) {
  expectFailure(kernelWith(R"(
    lock: atom.inc.u32 %r0, [%out], -1; activemask.b32 %r1; bar.warp.sync %r1;
    setp.ne.u32 %p, %r0, 0; @%p bra lock;
    membar.gl; atom.exch.b32 %r0, [%out], 0;)",
                           {}, {2}),
                "gave up waiting");
}

}  // namespace
}  // namespace anywarp::test
