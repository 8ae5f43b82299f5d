// Threads that wait for others of their block at different places: at barriers, or by spinning.
#include <gmock/gmock.h>

#include "gpu/gpu_under_test.h"

namespace anywarp::test {
namespace {

using testing::Each;
using testing::HasSubstr;
using testing::ThrowsMessage;

/// Two blocks. `body` leaves each thread's result in %sum. %box is a word of shared memory for the
/// lane, which starts at zero, and there is another every 128 bytes.
TestKernel waitingKernel(const std::string& body, uint32_t threads) {
  return {.ptx = kernelOpening() + R"(
    .reg .b32 %r<4>, %sum, %warp, %box, %left; .reg .b64 %own; .reg .pred %p, %q;
    .shared .b32 boxes[256];
    mad.wide.u32 %own, %global, 4, %out; shr.u32 %warp, %thread, 5; mov.u32 %sum, 0;
    mov.u32 %box, boxes; mad.lo.u32 %r0, %thread, 4, %box; st.shared.u32 [%r0], 0;
    mad.lo.u32 %box, %lane, 4, %box; mov.u32 %left, %number; bar.sync 0;)" +
                 body + "end: st.global.u32 [%own], %sum; }",
          .grid = {2},
          .block = {threads},
          .outputWords = size_t{2} * threads,
          .number = 5};
}

void expectResultsOfCpu(const TestKernel& kernel) {
  const std::vector<uint32_t> expected = runKernel(kernel, {.engine = EngineChoice::Thread});
  for (const auto& [layout, results] : runInEachLayout(kernel)) {
    EXPECT_EQ(differenceOf(expected, results), "") << layout;
  }
}

TEST(PartialBarrier, PairsOfWarpsGoRoundAtTheirOwnPace) {
  expectResultsOfCpu(waitingKernel(R"(
    shr.u32 %r3, %warp, 1; add.u32 %left, %left, %r3; add.u32 %r3, %r3, 1; mov.u32 %sum, %global;
    mad.lo.u32 %r1, %warp, 128, %box; xor.b32 %r2, %warp, 1; mad.lo.u32 %r2, %r2, 128, %box;
    again: st.shared.u32 [%r1], %sum; bar.sync %r3, 64; ld.shared.u32 %r0, [%r2]; bar.sync %r3, 64;
    shfl.sync.bfly.b32 %r0, %r0, 1, 31, -1; mad.lo.u32 %sum, %sum, 3, %r0;
    sub.u32 %left, %left, 1; setp.ne.u32 %p, %left, 0; @%p bra again;)",
                                   192));
}

TEST(PartialBarrier, AnArrivalOutlastsItsWarp) {
  expectResultsOfCpu(waitingKernel(R"(
    setp.eq.u32 %p, %warp, 0; @%p bra consume;
    mad.lo.u32 %r0, %warp, 128, %box; st.shared.u32 [%r0], %global; bar.arrive 3, 96; bra end;
    consume: bar.sync 1, 32; sub.u32 %left, %left, 1; setp.ne.u32 %p, %left, 0; @%p bra consume;
    bar.sync 3, 96; ld.shared.u32 %r0, [%box+128]; ld.shared.u32 %r1, [boxes+316];
    mad.lo.u32 %sum, %r0, 1000, %r1;)",
                                   80));
}

TEST(PartialBarrier, OneIdServesDifferentCountsInTurn) {
  expectResultsOfCpu(waitingKernel(R"(
    setp.lt.u32 %q, %warp, 2; @%q red.shared.add.u32 [%box], %thread; @%q bar.sync 1, 64;
    @%q ld.shared.u32 %sum, [%box]; bar.sync 0;
    setp.eq.u32 %p, %warp, 3; @%p bra end;
    red.shared.add.u32 [%box], 1000; bar.sync 1, 96; ld.shared.u32 %r0, [%box];
    add.u32 %sum, %sum, %r0; bar.sync 0; red.shared.add.u32 [%box], 1; bar.sync 1;)",
                                   128));
}

TEST(PartialBarrier, VotesStayInTheirGroup) {
  expectResultsOfCpu(waitingKernel(R"(
    setp.lt.u32 %q, %warp, 2; selp.u32 %r1, 64, 96, %q; selp.u32 %r2, 4, 9, %q;
    again: rem.u32 %r0, %global, %left; setp.eq.u32 %p, %r0, 0; bar.red.popc.u32 %r0, %r2, %r1, %p;
    mad.lo.u32 %sum, %sum, 31, %r0; sub.u32 %left, %left, 1; setp.ne.u32 %p, %left, 0; @%p bra again;
    setp.ne.u32 %p, %thread, 70; bar.red.and.pred %p, %r2, %r1, %p; @%p not.b32 %sum, %sum;)",
                                   150));
}

TEST(PartialBarrier, MoreWarpsThanItCountsPassInGroups) {
  EXPECT_THAT(
      runOnGpu(waitingKernel("setp.lt.u32 %p, %lane, 3; bar.red.popc.u32 %sum, 1, 64, %p;", 192)),
      Each(6));
}

TEST(PartialBarrier, AWarpArrivesOnceAllItsLanesHave) {
  expectResultsOfCpu(waitingKernel(R"(
    setp.eq.u32 %p, %warp, 0; @%p bra consume;
    and.b32 %r0, %lane, 2; setp.eq.u32 %p, %r0, 0; @%p bra pairs;
    st.shared.u32 [%box], %global; barrier.arrive 1, 64; bra end;
    pairs: and.b32 %r1, %lane, 30; shl.b32 %r1, 3, %r1;
    shfl.sync.bfly.b32 %r0, %global, 1, 31, %r1; st.shared.u32 [%box], %r0; barrier.arrive 1, 64;
    bra end;
    consume: barrier.sync 1, 64; ld.shared.u32 %sum, [%box];)",
                                   64));
}

TEST(PartialBarrier, ItOrdersGlobalMemory) {
  expectResultsOfCpu(waitingKernel(R"(
    setp.eq.u32 %p, %warp, 1; @%p st.global.u32 [%own], %global; @%p bar.arrive 1, 64; @%p ret;
    bar.sync 1, 64; ld.global.u32 %sum, [%own+128];)",
                                   64));
}

TEST(PartialBarrier, ADeadlockDoesNotHang) {
  const TestKernel kernel = waitingKernel("add.u32 %r0, %warp, 1; bar.sync %r0, 64;", 96);
  EXPECT_THAT([&] { runOnGpu(kernel); }, ThrowsMessage<Error>(HasSubstr("different barriers")));
}

TEST(PartialBarrier, TooManyAreRefusedByName) {
  std::string barriers;
  for (int count = 0; count < 513; ++count) {
    barriers += "bar.sync 1, 32;";
  }
  EXPECT_THAT([&] { runOnGpu(waitingKernel(barriers, 64)); },
              ThrowsMessage<Error>(HasSubstr("a barrier for a part of its block, and over 512")));
}

/// As llama.cpp's flash attention does: one warp of two works on both sides of its barriers.
TEST(OppositeBarriers, ValuesCrossThemOnEachArm) {
  for (const std::string parting : {"and.b32 %r2, %thread, 32;", "and.b32 %r2, %thread, 4;"}) {
    expectResultsOfCpu(waitingKernel(parting + R"(
      mov.u32 %r1, boxes; xor.b32 %r3, %thread, 36; mad.lo.u32 %r3, %r3, 4, %r1;
      mad.lo.u32 %r1, %thread, 4, %r1; setp.eq.u32 %q, %r2, 0;
      again: @%q bra other;
      atom.shared.add.u32 %r0, [%r1], %global; barrier.sync 0; ld.shared.u32 %r2, [%r3];
      mad.lo.u32 %sum, %r2, 5, %sum; barrier.sync 0; add.u32 %sum, %sum, %r0; bra next;
      other: mad.lo.u32 %r0, %sum, 7, %left; st.shared.u32 [%r1], %r0; barrier.sync 0;
      ld.volatile.shared.u32 %r2, [%r3]; barrier.sync 0; xor.b32 %sum, %r0, %r2;
      next: sub.u32 %left, %left, 1; setp.ne.u32 %p, %left, 0; @%p bra again;)",
                                     64));
  }
}

TEST(OppositeBarriers, OneArmMayHaveThemInALoop) {
  expectResultsOfCpu(waitingKernel(R"(
    setp.eq.u32 %p, %warp, 0; @%p bra other;
    st.shared.u32 [%box], %global;
    again: barrier.sync 0; sub.u32 %left, %left, 1; setp.gt.u32 %p, %left, 3; @%p bra again;
    ld.shared.u32 %sum, [%box]; bra end;
    other: barrier.sync 0; atom.shared.add.u32 %sum, [%box], 9; barrier.sync 0;)",
                                   64));
}

TEST(Spinning, LanesTakeALockInTurn) {
  expectResultsOfCpu(waitingKernel(R"(
    lock: atom.shared.cas.b32 %r0, [boxes], 0, 1; setp.ne.u32 %p, %r0, 0; @%p bra lock;
    membar.cta; ld.shared.u32 %r0, [boxes+4]; add.u32 %r0, %r0, %global; st.shared.u32 [boxes+4], %r0;
    membar.cta; atom.shared.exch.b32 %r0, [boxes], 0;
    shfl.sync.bfly.b32 %r1, %global, 1, 31, -1; bar.sync 0;
    ld.shared.u32 %sum, [boxes+4]; add.u32 %sum, %sum, %r1;)",
                                   64));
}

TEST(Spinning, LanesOfManyBlocksShareALock) {
  TestKernel kernel = waitingKernel(R"(
    lock: atom.global.cas.b32 %r0, [%out], 0, 1; setp.ne.u32 %p, %r0, 0; @%p bra lock;
    membar.gl; ld.global.u32 %r0, [%out+4]; add.u32 %r0, %r0, 1; st.global.u32 [%out+4], %r0;
    membar.gl; atom.global.exch.b32 %r0, [%out], 0; ret;)",
                                    40);
  kernel.grid = {5};
  EXPECT_EQ(runOnGpu(kernel)[1], 200U);
}

// Neither reads one word again and again to no effect, as an evident lock does.
TEST(Spinning, LanesTakeALockThatCountsOrHasVersions) {
  for (const std::string lock :
       {R"(lock: atom.inc.u32 %r0, [%out], -1; setp.ne.u32 %p, %r0, 0; @%p bra lock;)",
        R"(mov.u32 %r0, 0; lock: and.b32 %r1, %r0, -2; or.b32 %r2, %r0, 1;
           atom.cas.b32 %r0, [%out], %r1, %r2; setp.ne.u32 %p, %r0, %r1; @%p bra lock;)"}) {
    TestKernel kernel = waitingKernel(lock + R"(
      membar.gl; ld.global.u32 %r0, [%out+4]; add.u32 %r0, %r0, 1; st.global.u32 [%out+4], %r0;
      membar.gl; atom.global.exch.b32 %r0, [%out], 0; ret;)",
                                      20);
    EXPECT_EQ(runOnGpu(kernel)[1], 40U) << lock;
  }
}

TEST(Spinning, AWarpWaitsForALaterOne) {
  expectResultsOfCpu(waitingKernel(R"(
    mad.lo.u32 %r1, %warp, 128, %box; setp.eq.u32 %p, %warp, 2; @%p bra publish;
    poll: ld.acquire.cta.shared.u32 %sum, [%r1+128]; setp.eq.u32 %p, %sum, 0; @%p bra poll;
    publish: add.u32 %sum, %sum, %global; st.release.cta.shared.u32 [%r1], %sum;)",
                                   96));
}

TEST(Spinning, AWarpWaitsForTwoThatMeetAtABarrier) {
  expectResultsOfCpu(waitingKernel(R"(
    setp.eq.u32 %p, %warp, 0; @%p bra poll;
    again: bar.sync 1, 64; sub.u32 %left, %left, 1; setp.ne.u32 %p, %left, 0; @%p bra again;
    st.volatile.global.u32 [%own], %global; ret;
    poll: ld.volatile.global.u32 %sum, [%own+256]; setp.eq.u32 %p, %sum, 0; @%p bra poll;)",
                                   96));
}

}  // namespace
}  // namespace anywarp::test
