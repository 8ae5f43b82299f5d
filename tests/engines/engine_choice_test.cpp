// Kernels in which threads wait for each other: which engine runs them, and that they end.
#include <gmock/gmock.h>

#include "engines/kernel_runner.h"

namespace anywarp::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TestKernel kernelOf(const std::string& body, Dim3 grid, Dim3 block, size_t outputWords) {
  return {kernelOpening() + ".reg .b32 %r<8>; .reg .b64 %d<4>; .reg .pred %p<4>;\n" + body +
              "\nret;\n}\n",
          grid, block, outputWords};
}

std::string engineOf(const TestKernel& kernel) { return compileKernel(kernel, {}).engine; }

constexpr const char* kLockedIncrement = R"(
  spin: atom.global.cas.b32 %r0, [%out], 0, 1;
  setp.ne.u32 %p0, %r0, 0;
  @%p0 bra spin;
  membar.gl;
  ld.volatile.global.u32 %r1, [%out+4];
  add.u32 %r1, %r1, 1;
  st.volatile.global.u32 [%out+4], %r1;
  membar.gl;
  atom.global.exch.b32 %r0, [%out], 0;)";

TEST(EngineChoice, LockInsideAWarpFallsBack) {
  const TestKernel kernel = kernelOf(kLockedIncrement, {2}, {64}, 2);
  EXPECT_THAT(compileKernel(kernel, {}).fallbackReason, HasSubstr("spin"));
  EXPECT_THAT(runKernel(kernel, {}), ElementsAre(0, 128));
}

TEST(EngineChoice, ForcedWarpEngineRefusesInsteadOfFallingBack) {
  const TestKernel kernel = kernelOf(kLockedIncrement, {1}, {32}, 2);
  EXPECT_THAT([&] { compileKernel(kernel, {.engine = EngineChoice::Warp}); },
              ThrowsMessage<Error>(HasSubstr("cannot run on the warp engine")));
}

TEST(EngineChoice, LockTakenByOneLaneStaysOnWarps) {
  const TestKernel kernel = kernelOf(
      std::string("setp.ne.u32 %p1, %lane, 0; @%p1 bra end;") + kLockedIncrement + "\nend:", {8},
      {128}, 2);
  EXPECT_EQ(engineOf(kernel), "warp");
  EXPECT_THAT(runKernel(kernel, {}), ElementsAre(0, 32));
}

TEST(EngineChoice, CompareAndSwapRetryStaysOnWarps) {
  const TestKernel kernel = kernelOf(R"(
    ld.global.u32 %r0, [%out];
    retry: add.u32 %r1, %r0, 3;
    atom.global.cas.b32 %r2, [%out], %r0, %r1;
    setp.ne.u32 %p0, %r2, %r0;
    mov.u32 %r0, %r2;
    @%p0 bra retry;
    red.global.add.u32 [%out+4], 1;)",
                                     {4}, {96}, 2);
  EXPECT_EQ(engineOf(kernel), "warp");
  EXPECT_THAT(runKernel(kernel, {}), ElementsAre(3 * 384, 384));
}

TEST(EngineChoice, WarpPollsForALaterWarp) {
  const TestKernel kernel = kernelOf(R"(
    setp.ge.u32 %p0, %thread, 32;
    @%p0 bra signal;
    poll: ld.volatile.global.u32 %r0, [%out];
    setp.eq.u32 %p1, %r0, 0;
    @%p1 bra poll;
    st.global.u32 [%out+4], %r0;
    ret;
    signal: st.volatile.global.u32 [%out], 9;)",
                                     {1}, {64}, 2);
  EXPECT_EQ(engineOf(kernel), "warp");
  EXPECT_THAT(runKernel(kernel, {}), ElementsAre(9, 9));
}

TEST(EngineChoice, LanePollsForAnotherLaneOfItsWarp) {
  for (const char* test : {"lt", "ge"}) {
    const TestKernel kernel = kernelOf(formatted(R"(
      setp.{}.u32 %p0, %lane, 7;
      @%p0 bra signal;
      poll: ld.volatile.global.u32 %r0, [%out];
      setp.eq.u32 %p1, %r0, 0;
      @%p1 bra poll;
      st.global.u32 [%out+4], %r0;
      ret;
      signal: st.volatile.global.u32 [%out], 9;)",
                                                 test),
                                       {1}, {32}, 2);
    EXPECT_THAT(runKernel(kernel, {}), ElementsAre(9, 9));
  }
}

/// Each thread waits for the word `distance` before its own, and stores that plus one.
TestKernel chainOfThreads(uint32_t distance) {
  return kernelOf(formatted(R"(
    mad.wide.s32 %d0, %global, 4, %out;
    mov.u32 %r0, 0;
    setp.lt.u32 %p0, %global, {0};
    @%p0 bra publish;
    sub.u32 %r1, %global, {0};
    mad.wide.s32 %d1, %r1, 4, %out;
    poll: ld.volatile.global.u32 %r0, [%d1];
    setp.eq.u32 %p1, %r0, 0;
    @%p1 bra poll;
    publish: add.u32 %r0, %r0, 1;
    st.volatile.global.u32 [%d0], %r0;)",
                            distance),
                  {4}, {64}, 256);
}

TEST(EngineChoice, LookBackInWhichEachLaneHasItsOwnColumnStaysOnWarps) {
  EXPECT_EQ(engineOf(chainOfThreads(64)), "warp");
  EXPECT_EQ(runKernel(chainOfThreads(64), {}).back(), 4U);
}

TEST(EngineChoice, LookBackAtANeighbourFallsBack) {
  EXPECT_EQ(engineOf(chainOfThreads(16)), "thread");
  EXPECT_EQ(runKernel(chainOfThreads(16), {}).back(), 16U);
}

TEST(EngineChoice, BlockPollsThroughSharedMemory) {
  const TestKernel kernel = kernelOf(R"(
    .shared .u32 seen;
    setp.ne.u32 %p0, %thread, 0;
    @!%p0 red.global.add.u32 [%out], 1;
    poll: @%p0 bra wait;
    ld.volatile.global.u32 %r0, [%out];
    st.shared.u32 [seen], %r0;
    wait: bar.sync 0;
    ld.shared.u32 %r1, [seen];
    bar.sync 0;
    setp.lt.u32 %p1, %r1, 8;
    @%p1 bra poll;
    red.global.add.u32 [%out+4], 1;)",
                                     {8}, {64}, 2);
  EXPECT_EQ(engineOf(kernel), "warp");
  EXPECT_THAT(runKernel(kernel, {}), ElementsAre(8, 512));
}

/// Even and odd lanes swap values, each from its own arm of a branch.
std::string swapOnOppositeArms(const char* evenMembers) {
  return formatted(R"(
    not.b32 %r3, %number;
    and.b32 %r0, %lane, 1;
    setp.eq.u32 %p0, %r0, 1;
    @%p0 bra odd;
    shfl.sync.bfly.b32 %r1, %lane, 1, 31, {};
    sub.u32 %r1, %r1, 1;
    bra store;
    odd: shfl.sync.bfly.b32 %r1, %lane, 1, 31, 0xffffffff;
    add.u32 %r1, %r1, 1;
    store: sub.u32 %r1, %r1, %lane;
    add.u32 %r1, %r1, 5;
    mad.wide.u32 %d0, %lane, 4, %out;
    st.global.u32 [%d0], %r1;)",
                   evenMembers);
}

TEST(EngineChoice, MatchingShufflesOnOppositeArmsFallBack) {
  const TestKernel kernel = kernelOf(swapOnOppositeArms("0xffffffff"), {1}, {32}, 32);
  EXPECT_EQ(engineOf(kernel), "thread");
  EXPECT_THAT(runKernel(kernel, {}), Each(5));
}

TEST(EngineChoice, AbsentLaneThatOnlyShowsAtRunTimeIsANamedError) {
  const TestKernel kernel = kernelOf(swapOnOppositeArms("%r3"), {1}, {32}, 32);
  EXPECT_THAT([&] { runKernel(kernel, {}); }, ThrowsMessage<Error>(HasSubstr("--engine thread")));
  EXPECT_THAT(runKernel(kernel, {.engine = EngineChoice::Thread}), Each(5));
}

// Only even lanes shuffle, and the odd ones go round the loop unless `late` has them come too.
TestKernel shufflesInALoop(const char* late) {
  return kernelOf(formatted(R"(
    mov.u32 %r0, 0; add.u32 %r1, %lane, 1; and.b32 %r2, %lane, 1; add.u32 %r4, %number, 3;
    again: setp.ne.u32 %p0, %r2, 0; @%p0 bra next;
    shfl.sync.bfly.b32 %r3, %r1, 1, 31, 0xffffffff; add.u32 %r1, %r1, %r3;
    next: {} add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, %r4; @%p1 bra again;
    sub.u32 %r1, %r1, %lane; mad.wide.u32 %d0, %lane, 4, %out; st.global.u32 [%d0], %r1;)",
                            late),
                  {1}, {32}, 32);
}

TEST(EngineChoice, AbsentLanesThatOnlyExitGiveZero) {
  for (const EngineChoice engine : {EngineChoice::Warp, EngineChoice::Thread}) {
    EXPECT_THAT(runKernel(shufflesInALoop(""), {.engine = engine}), Each(1));
  }
}

TEST(EngineChoice, AbsentLanesThatComeAnIterationLaterAreANamedError) {
  EXPECT_THAT([] { runKernel(shufflesInALoop("xor.b32 %r2, %r2, 1;"), {}); },
              ThrowsMessage<Error>(HasSubstr("--engine thread")));
}

TEST(EngineChoice, AllWarpsReadAReductionBeforeItIsOverwritten) {
  for (const char* overwrite :
       {"shr.u32 %r1, %thread, 5; mov.u32 %r2, slots; mad.lo.u32 %r2, %r1, 4, %r2;"
        "st.shared.u32 [%r2], 9;",
        "ld.global.u32 %r1, [%d0]; st.shared.u32 [slots], %r1;"}) {
    const TestKernel kernel = kernelOf(formatted(R"(
      .shared .b32 slots[32];
      mad.wide.u32 %d0, %thread, 4, %out;
      setp.eq.u32 %p0, %thread, 0; @%p0 st.shared.u32 [slots], 7;
      bar.sync 0;
      ld.shared.u32 %r0, [slots]; {}
      bar.sync 0;
      st.global.u32 [%d0], %r0;)",
                                                 overwrite),
                                       {1}, {512}, 512);
    EXPECT_THAT(runKernel(kernel, {}), Each(7)) << overwrite;
    EXPECT_THAT(runKernel(kernel, {.disabled = "readers-first"}), testing::Not(Each(7)));
  }
}

TEST(EngineChoice, OneLaneThatTrapsEndsTheKernelWhereverItIs) {
  for (const char* body : {
           "@%p0 bra fail; ret; fail: trap;",
           "@!%p0 bra end; trap; end:",
           "@!%p0 bra end; setp.eq.u32 %p1, %lane, 0; @%p1 bra end; trap; end:",
           "wait: @%p0 trap; ld.volatile.global.u32 %r0, [%out]; setp.eq.u32 %p1, %r0, 0; @%p1 bra "
           "wait;",
           "@!%p0 bra end; mov.u32 %r0, %lane; more: red.global.add.u32 [%out], 1; sub.u32 %r0, "
           "%r0, 1;"
           "setp.ne.u32 %p1, %r0, 0; @%p1 bra more; trap; end:",
       }) {
    const TestKernel kernel =
        kernelOf(std::string("setp.eq.u32 %p0, %thread, 7;") + body, {1}, {32}, 1);
    for (const EngineChoice engine : {EngineChoice::Warp, EngineChoice::Thread}) {
      EXPECT_THAT([&] { runKernel(kernel, {.engine = engine}); },
                  ThrowsMessage<Error>(HasSubstr("trap")))
          << body;
    }
  }
}

TEST(EngineChoice, BarrierSeesWritesOfThreadsThatExit) {
  for (const char* order : {"@%p0 bra leave; bra stay;", "@!%p0 bra stay; bra leave;"}) {
    const TestKernel kernel = kernelOf(formatted(R"(
      .shared .u32 gift;
      setp.eq.u32 %p0, %thread, 37;
      {}
      leave: st.shared.u32 [gift], 11;
      ret;
      stay: bar.sync 0;
      ld.shared.u32 %r0, [gift];
      red.global.add.u32 [%out], %r0;)",
                                                 order),
                                       {1}, {64}, 1);
    EXPECT_THAT(runKernel(kernel, {.engine = EngineChoice::Warp}), ElementsAre(63 * 11));
  }
}

TEST(EngineChoice, LanesMeetAgainAfterAnInnerLoopThatSharesItsHeader) {
  const TestKernel kernel = kernelOf(R"(
    mov.u32 %r0, 0; mov.u32 %r1, 0; mov.u32 %r2, 0;
    top: add.u32 %r0, %r0, 1;
    setp.le.u32 %p0, %r0, %lane;
    @%p0 bra top;
    redux.sync.add.u32 %r3, %r0, 0xffffffff;
    add.u32 %r2, %r2, %r3;
    mov.u32 %r0, 0;
    add.u32 %r1, %r1, 1;
    setp.lt.u32 %p1, %r1, 3;
    @%p1 bra top;
    mad.wide.u32 %d0, %lane, 4, %out;
    st.global.u32 [%d0], %r2;)",
                                     {1}, {32}, 32);
  EXPECT_THAT(runKernel(kernel, {.engine = EngineChoice::Warp}), Each(3 * 528));
}

}  // namespace
}  // namespace anywarp::test
