// Small kernels that any GPU must run.
#include <gmock/gmock.h>

#include "gpu/gpu_under_test.h"
#include "gpu/small_kernels.h"

namespace anywarp::test {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Device, SplitsAGridThatIsPastItsLimit) {
  const TestKernel kernel = kernelWith("st.global.u32 [%own], %block;", {150'000}, {});
  EXPECT_EQ(runOnGpu(kernel), countFrom(0, 150'000));
}

TEST(Device, SpillsSharedMemoryAndKeepsBlocksApart) {
  TestKernel kernel = kernelWith(R"(
    mov.u32 %r0, tile; mad.lo.u32 %r1, %thread, 3000, %r0; st.shared.u32 [%r1], %global;
    bar.sync 0;
    xor.b32 %r1, %thread, 33; mad.lo.u32 %r1, %r1, 3000, %r0; ld.shared.u32 %r1, [%r1];
    xor.b32 %r1, %r1, 33; st.global.u32 [%own], %r1;)",
                                 {700}, {64}, ".extern .shared .align 4 .b8 tile[];");
  kernel.dynamicSharedBytes = 64 * 3000;
  EXPECT_EQ(runOnGpu(kernel), countFrom(0, 700 * 64));
}

TEST(Device, ABlockCanWaitForTheOneBeforeIt) {
  const TestKernel kernel = kernelWith(R"(
    mov.u32 %r0, 0; setp.eq.u32 %p, %block, 0; @%p bra go;
    wait: ld.acquire.gpu.u32 %r0, [%own+-4]; setp.eq.u32 %p, %r0, 0; @%p bra wait;
    go: add.u32 %r0, %r0, 1; st.release.gpu.u32 [%own], %r0;)",
                                       {300}, {});
  EXPECT_EQ(runOnGpu(kernel), countFrom(1, 300));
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
  EXPECT_THAT(runOnGpu(kernel), ElementsAre(1, 0, 3, 0, 1, 0, 6, 0, 1, 0, 9, 0));
}

TEST(Device, AGuardedLoadDoesNotHappen) {
  const TestKernel kernel = kernelWith(R"(
    mov.u32 %r0, 5; setp.ne.u32 %p, %number, 0; cvt.u64.u32 %d0, %number;
    @%p ld.global.u32 %r0, [%d0]; st.global.u32 [%own], %r0;)",
                                       {}, {40});
  EXPECT_THAT(runOnGpu(kernel), Each(5));
}

TEST(Device, APointerInManagedMemoryIsTranslated) {
  TestKernel kernel = kernelWith(R"(
    st.global.u64 [%in], %out; membar.gl; ld.volatile.global.u64 %d0, [%in]; st.u32 [%d0], 7;)",
                                 {}, {});
  kernel.input = {0, 0};
  EXPECT_THAT(runOnGpu(kernel, MemoryKind::Managed), ElementsAre(7));
}

TEST(Device, ABlockOfOneWarpNeedsNoBarrier) {
  const TestKernel kernel = kernelWith(R"(
    .shared .b32 tile[32]; .reg .b32 %mine, %other;
    mov.u32 %r0, tile; xor.b32 %other, %lane, 31;
    mad.lo.u32 %mine, %lane, 4, %r0; mad.lo.u32 %other, %other, 4, %r0;
    st.shared.u32 [%mine], %global; ld.shared.u32 %r0, [%other];
    st.shared.u32 [%mine], %r0; ld.shared.u32 %r0, [%other]; st.u32 [%own], %r0;)",
                                       {3}, {32});
  EXPECT_EQ(runOnGpu(kernel), countFrom(0, 96));
}

TEST(Device, APointerCanLieBeforeALocalArray) {
  const TestKernel kernel = kernelWith(R"(
    .local .align 4 .b32 words[4]; mov.u64 %d0, words; st.local.v4.u32 [%d0], {1, 2, 4, 8};
    and.b32 %r1, %thread, 3; mad.wide.u32 %d1, %r1, 4, %d0; mov.u32 %r0, 0; mov.u32 %r3, 0;
    back: ld.local.u32 %r2, [%d1]; add.u32 %r0, %r0, %r2; sub.u64 %d1, %d1, 4;
    add.u32 %r3, %r3, 1; setp.lt.u32 %p, %r3, 9; setp.ge.and.u64 %p, %d1, %d0, %p; @%p bra back;
    mad.lo.u32 %r0, %r3, 100, %r0; st.u32 [%own], %r0;)",
                                       {}, {4});
  EXPECT_THAT(runOnGpu(kernel), ElementsAre(101, 203, 307, 415));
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
  EXPECT_THAT(runOnGpu(kernel), Each(62));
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
  for (const auto& [layout, results] : runInEachLayout(kernel)) {
    EXPECT_EQ(results, expected) << layout;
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
  EXPECT_THAT(runOnGpu(kernel), Each(0x3ffffffd));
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
    EXPECT_EQ(runOnGpu(kernel), countFrom(0, 192)) << parting;
  }
}

}  // namespace
}  // namespace anywarp::test
