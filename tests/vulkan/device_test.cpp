#include <gmock/gmock.h>

#include <bit>
#include <cmath>

#include "gpu/small_kernels.h"
#include "vulkan/test_device.h"

namespace anywarp::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

void expectFailure(const TestKernel& kernel, const char* cause,
                   const vulkan::Traits& traits = deviceTraits()) {
  EXPECT_THAT([&] { runOnVulkan(kernel, traits); }, ThrowsMessage<Error>(HasSubstr(cause)));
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

TEST(Device, LoadsUnderOneGuardKeepTheirValuesAndTheirGuard) {
  TestKernel kernel = kernelWith(R"(
    .shared .align 4 .b32 tile[2];
    setp.eq.u32 %p, %thread, 0; selp.u64 %d0, %in, 0, %p;
    mov.u32 %r0, 10; @%p ld.global.u32 %r0, [%d0]; st.shared.u32 [tile], %r0;
    mov.u32 %r1, 20; @%p ld.global.u32 %r1, [%d0+4]; st.shared.u32 [tile+4], %r1;
    add.u32 %r0, %r0, %r1; st.global.u32 [%own], %r0;
    @%p ld.global.u32 %r1, [%out]; add.u32 %r0, %r0, %r1; st.global.u32 [%own], %r0;)",
                                 {}, {2});
  kernel.input = {1, 2};
  EXPECT_THAT(runOnVulkan(kernel), ElementsAre(6, 50));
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
    expectFailure(kernelWithNestedCalls(depth),
                  deviceTraits().lavapipe ? "the limit is 6000" : "the limit is 16000");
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

TEST(Fault, ALockThatIsNeverReleasedDoesNotHang) {
  expectFailure(kernelWith(R"(
    lock: atom.inc.u32 %r0, [%out], -1; activemask.b32 %r1; bar.warp.sync %r1;
    setp.ne.u32 %p, %r0, 0; @%p bra lock;)",
                           {}, {2}),
                "gave up waiting");
}

}  // namespace
}  // namespace anywarp::test
