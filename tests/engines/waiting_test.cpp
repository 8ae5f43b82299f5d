// Kernels in which threads wait for each other: that they end, and how much of them stays vectors.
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

/// A warp that has bailed out no longer runs its lanes in step, so they read the clock apart.
constexpr const char* kCountBailouts = R"(
  mov.u64 %d3, %clock64; cvt.u32.u64 %r7, %d3; match.all.sync.b32 %r7|%p3, %r7, 0xffffffff;
  setp.eq.and.u32 %p3, %lane, 0, !%p3; @%p3 red.global.add.u32 [%out+8], 1;)";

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

TEST(Waiting, LockInsideAWarpBailsOut) {
  const TestKernel kernel = kernelOf(std::string(kLockedIncrement) + kCountBailouts, {2}, {64}, 3);
  EXPECT_EQ(engineOf(kernel), "warp");
  EXPECT_THAT(runKernel(kernel, {}), ElementsAre(0, 128, 4));
}

constexpr const char* kRecursiveVote = R"(
  .func (.reg .b32 sum) count(.reg .b32 depth) {
    .reg .pred %p; .reg .b32 %r;
    setp.eq.u32 %p, depth, 0; vote.sync.ballot.b32 sum, %p, 0xffffffff; @%p ret;
    sub.u32 %r, depth, 1; call (sum), count, (%r); add.u32 sum, sum, 2; ret;
  })";

/// A kernel of whole warps that has 7 in %r when `rest` begins.
TestKernel recursionWithAVote(const std::string& rest = "st.global.u32 [%out], %r;",
                              Dim3 grid = {1}, size_t outputWords = 1) {
  return {kernelOpening(kRecursiveVote) +
              ".reg .b32 %r, %r<8>; .reg .b64 %d<4>; .reg .pred %p<4>; call (%r), count, (4);" +
              rest + "ret; }",
          grid,
          {32},
          outputWords};
}

TEST(Waiting, RecursionThatSynchronizesFallsBack) {
  EXPECT_THAT(compileKernel(recursionWithAVote(), {}).fallbackReason, HasSubstr("recursive"));
  EXPECT_THAT(runKernel(recursionWithAVote(), {}), ElementsAre(7));
}

TEST(Waiting, AFallbackKeepsLanesInStep) {
  // All lanes add to one word alike, which then grows once. A local word stays each lane's own.
  const TestKernel kernel = recursionWithAVote(R"(
    .local .b32 own;
    ld.global.u32 %r0, [%out]; add.u32 %r0, %r0, %r; st.global.u32 [%out], %r0;
    st.local.u32 [own], %lane; cvta.local.u64 %d0, own;
    setp.eq.u32 %p0, %r, 7; selp.b64 %d0, %d0, %out, %p0; ld.u32 %r1, [%d0];
    red.global.add.u32 [%out+4], %r1;)",
                                               {1}, 2);
  EXPECT_THAT(runKernel(kernel, {}), ElementsAre(7, 31 * 32 / 2));
}

TEST(Waiting, LanesOfAFallbackAgreeOnAWordThatOtherBlocksChange) {
  const TestKernel kernel = recursionWithAVote(R"(
    mov.u32 %r0, 0; setp.eq.u32 %p0, %lane, 0;
    again: @%p0 red.global.add.u32 [%out], 1;
    ld.volatile.global.u32 %r1, [%out]; match.all.sync.b32 %r1|%p1, %r1, 0xffffffff;
    @!%p1 red.global.add.u32 [%out+4], 1;
    add.u32 %r0, %r0, 1; setp.lt.u32 %p2, %r0, 500; @%p2 bra again;)",
                                               {8}, 2);
  EXPECT_THAT(runKernel(kernel, {}), ElementsAre(8 * 500, 0));
}

TEST(Waiting, LanesOfAFallbackStillTakeLocks) {
  EXPECT_THAT(runKernel(recursionWithAVote(kLockedIncrement, {2}, 2), {}), ElementsAre(0, 64));
}

TEST(Waiting, ForcedWarpEngineRefusesInsteadOfFallingBack) {
  EXPECT_THAT([&] { compileKernel(recursionWithAVote(), {.engine = EngineChoice::Warp}); },
              ThrowsMessage<Error>(HasSubstr("cannot run on the warp engine")));
}

TEST(Waiting, LockTakenByOneLaneStaysOnWarps) {
  const TestKernel kernel = kernelOf(std::string("setp.ne.u32 %p1, %lane, 0; @%p1 bra end;") +
                                         kLockedIncrement + "\nend:" + kCountBailouts,
                                     {8}, {128}, 3);
  EXPECT_THAT(runKernel(kernel, {}), ElementsAre(0, 32, 0));
}

TEST(Waiting, CompareAndSwapRetryStaysOnWarps) {
  for (const char* again : {"mov.u32 %r0, %r2;", "ld.volatile.global.u32 %r0, [%out];"}) {
    const TestKernel kernel = kernelOf(formatted(R"(
      ld.global.u32 %r0, [%out];
      retry: add.u32 %r1, %r0, 3;
      atom.global.cas.b32 %r2, [%out], %r0, %r1;
      setp.ne.u32 %p0, %r2, %r0;
      {}
      @%p0 bra retry;
      red.global.add.u32 [%out+4], 1; {})",
                                                 again, kCountBailouts),
                                       {1}, {384}, 3);
    EXPECT_THAT(runKernel(kernel, {}), ElementsAre(3 * 384, 384, 0));
  }
}

TEST(Waiting, ThreadsPollForALaterWarpOrForLanesOfTheirOwn) {
  for (const char* signals :
       {"ge.u32 %p0, %thread, 32", "lt.u32 %p0, %thread, 7", "ge.u32 %p0, %thread, 7"}) {
    const TestKernel kernel =
        kernelOf(formatted(R"(
      setp.{};
      @%p0 bra signal;
      poll: ld.volatile.global.u32 %r0, [%out];
      setp.eq.u32 %p1, %r0, 0;
      @%p1 bra poll;
      st.global.u32 [%out+4], %r0;
      ret;
      signal: st.volatile.global.u32 [%out], 9;)",
                           signals),
                 {1}, {std::string_view(signals).ends_with("32") ? 64U : 32U}, 2);
    EXPECT_THAT(runKernel(kernel, {.engine = EngineChoice::Warp}), ElementsAre(9, 9));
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

TEST(Waiting, LookBackFinishesAtAnyDistance) {
  EXPECT_EQ(runKernel(chainOfThreads(64), {}).back(), 4U);
  EXPECT_EQ(runKernel(chainOfThreads(16), {}).back(), 16U);
}

/// Half of the first warp gets its word at once, and the rest after the second warp's many turns.
TEST(Waiting, LanesThatPollTheirOwnColumnsStayOnWarps) {
  const TestKernel kernel = kernelOf(formatted(R"(
    mad.wide.u32 %d0, %lane, 4, %out;
    setp.ge.u32 %p0, %thread, 32; @%p0 bra signal;
    poll: ld.volatile.global.u32 %r0, [%d0+128]; setp.eq.u32 %p1, %r0, 0; @%p1 bra poll;
    st.volatile.global.u32 [%d0+256], %r0; {} ret;
    signal: setp.lt.u32 %p1, %lane, 16; @%p1 st.volatile.global.u32 [%d0+128], 1; mov.u32 %r0, 0;
    wait: nanosleep.u32 1; add.u32 %r0, %r0, 1; setp.lt.u32 %p1, %r0, 2000; @%p1 bra wait;
    st.volatile.global.u32 [%d0+128], 1;)",
                                               kCountBailouts),
                                     {1}, {64}, 96);
  const std::vector<uint32_t> words = runKernel(kernel, {});
  EXPECT_EQ(words[2], 0U);
  EXPECT_THAT(std::span(words).last(32), Each(1));
}

/// Lane 1 waits on shared memory for the second warp, which waits on global memory for lane 0.
TEST(Waiting, ParkedLaneReleasesItsWarpThroughAnother) {
  const TestKernel kernel = kernelOf(R"(
    .shared .u32 flag;
    st.shared.u32 [flag], 0; bar.sync 0;
    setp.ge.u32 %p0, %thread, 32; @%p0 bra relay;
    poll: ld.volatile.shared.u32 %r0, [flag]; setp.lt.u32 %p1, %r0, %lane; @%p1 bra poll;
    red.global.add.u32 [%out], 1; ret;
    relay: ld.volatile.global.u32 %r0, [%out]; st.volatile.shared.u32 [flag], %r0;
    setp.lt.u32 %p1, %r0, 32; @%p1 bra relay;)",
                                     {1}, {64}, 1);
  EXPECT_THAT(runKernel(kernel, {}), ElementsAre(32));
}

TEST(Waiting, BlockPollsThroughSharedMemory) {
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

TEST(Waiting, ShufflesMeetFromOppositeArms) {
  for (const char* members : {"0xffffffff", "%r3"}) {
    for (const EngineChoice engine : {EngineChoice::Warp, EngineChoice::Thread}) {
      const TestKernel kernel = kernelOf(swapOnOppositeArms(members), {1}, {32}, 32);
      EXPECT_THAT(runKernel(kernel, {.engine = engine}), Each(5));
    }
  }
}

TEST(Waiting, TilesThatKeepToThemselvesStayOnWarps) {
  const TestKernel kernel = kernelOf(formatted(R"(
    and.b32 %r0, %lane, 16; shl.b32 %r1, 0xffff, %r0; setp.eq.u32 %p0, %r0, 0; @%p0 bra low;
    redux.sync.add.u32 %r2, 3, %r1; red.global.max.u32 [%out], %r2; bra end;
    low: redux.sync.add.u32 %r2, 5, %r1; red.global.max.u32 [%out+4], %r2;
    end: {})",
                                               kCountBailouts),
                                     {1}, {32}, 3);
  EXPECT_THAT(runKernel(kernel, {}), ElementsAre(48, 80, 0));
}

/// Only the second warp's lanes swap from opposite arms. It must take its local array, a predicate
/// and a double with it, and go on meeting the others at barriers.
TEST(Waiting, WarpThatBailsOutKeepsItsValuesAndItsBarriers) {
  const TestKernel kernel = kernelOf(R"(
    .local .align 4 .b32 kept[4]; .shared .align 4 .b32 ring[96]; .reg .f64 %real;
    and.b32 %r0, %thread, 3; mov.u64 %d1, kept; mad.wide.u32 %d1, %r0, 4, %d1;
    st.local.u32 [%d1], %thread; cvt.rn.f64.u32 %real, %thread; setp.lt.u32 %p2, %lane, 7;
    mov.u32 %r6, ring; mad.lo.u32 %r4, %thread, 4, %r6;
    add.u32 %r5, %thread, 32; rem.u32 %r5, %r5, 96; mad.lo.u32 %r5, %r5, 4, %r6;
    and.b32 %r0, %thread, 33; setp.eq.u32 %p0, %r0, 33; @%p0 bra odd;
    shfl.sync.bfly.b32 %r1, %thread, 1, 31, 0xffffffff; bra met;
    odd: not.b32 %r1, %number; shfl.sync.bfly.b32 %r1, %thread, 1, 31, %r1;
    met: mov.u32 %r2, 0;
    pass: st.shared.u32 [%r4], %r1; bar.sync 0; ld.shared.u32 %r1, [%r5]; bar.sync 0;
    add.u32 %r2, %r2, 1; add.u32 %r3, %number, 3; setp.lt.u32 %p1, %r2, %r3; @%p1 bra pass;
    xor.b32 %r1, %r1, %thread; ld.local.u32 %r2, [%d1]; cvt.rzi.u32.f64 %r3, %real;
    mad.lo.u32 %r1, %r2, 2, %r1; sub.u32 %r1, %r1, %r3; sub.u32 %r1, %r1, %thread;
    setp.lt.xor.u32 %p2, %lane, 7, %p2; @%p2 mov.u32 %r1, 9;
    mad.wide.u32 %d0, %global, 4, %out; st.global.u32 [%d0], %r1;)",
                                     {3}, {96}, 288);
  for (const char* disabled : {"", "block-loops", "all"}) {
    EXPECT_THAT(runKernel(kernel, {.disabled = disabled}), Each(1)) << disabled;
  }
}

TEST(Waiting, LanesMeetAtBarriersOnOppositeArms) {
  const TestKernel kernel = kernelOf(R"(
    .shared .align 4 .b32 words[64];
    mov.u32 %r4, words; mad.lo.u32 %r4, %thread, 4, %r4; xor.b32 %r5, %r4, 132;
    and.b32 %r0, %thread, 1; setp.eq.u32 %p0, %r0, 1; @%p0 bra odd;
    st.shared.u32 [%r4], 2; barrier.sync 0; ld.shared.u32 %r1, [%r5]; add.u32 %r1, %r1, 2; bra end;
    odd: st.shared.u32 [%r4], 3; barrier.sync 0; ld.shared.u32 %r1, [%r5]; add.u32 %r1, %r1, 3;
    end: mad.wide.u32 %d0, %global, 4, %out; st.global.u32 [%d0], %r1;)",
                                     {1}, {64}, 64);
  EXPECT_THAT(runKernel(kernel, {}), Each(5));
}

/// Half-warps leave the inner loop at different times. With one edge back, the loops look like one.
TEST(Waiting, BarrierOfAnOuterLoopWaitsForLanesInTheInnerOne) {
  const auto nested = [](const char* next) {
    return kernelOf(formatted(R"(
      and.b32 %r0, %lane, 16; shl.b32 %r1, 0xffff, %r0; shr.u32 %r0, %r0, 4; sub.u32 %r0, 9, %r0;
      top: sub.u32 %r0, %r0, 1; and.b32 %r2, %r0, 3; setp.ne.u32 %p0, %r2, 0;
      vote.sync.any.pred %p0, %p0, %r1; {}
      and.b32 %r2, %lane, 16; shr.u32 %r2, %r2, 4; mad.wide.u32 %d0, %r2, 4, %out;
      st.global.u32 [%d0], %r0; {})",
                              next, kCountBailouts),
                    {1}, {32}, 3);
  };
  EXPECT_THAT(runKernel(nested("@%p0 bra top; setp.gt.s32 %p1, %r0, 0;"
                               "bar.red.or.pred %p1, 0, %p1; @%p1 bra top;"),
                        {}),
              ElementsAre(0, -4, 0));
  EXPECT_THAT(
      runKernel(
          nested("setp.gt.s32 %p1, %r0, 0; add.u32 %r3, %number, 1;"
                 "@!%p0 barrier.red.popc.u32 %r3, 0, %p1; setp.ne.u32 %p0, %r3, 0; @%p0 bra top;"),
          {}),
      ElementsAre(0, -4, 1));
}

/// Eight lanes name the whole warp. The rest go to a barrier, and after it shuffle if `late`.
TestKernel shuffleOfEightLanes(uint32_t late) {
  TestKernel kernel = kernelOf(R"(
    add.u32 %r0, %lane, 1; setp.ge.u32 %p0, %lane, 8; @%p0 bra wait;
    shfl.sync.down.b32 %r1, %r0, 4, 31, 0xffffffff; red.global.add.u32 [%out], %r1;
    wait: barrier.sync 0; setp.eq.u32 %p1, %number, 0; @%p1 bra end;
    shfl.sync.down.b32 %r1, %r0, 4, 31, 0xffffffff; red.global.add.u32 [%out], %r1; end:)",
                               {1}, {32}, 1);
  kernel.number = late;
  return kernel;
}

TEST(Waiting, NamedLanesThatGoToABarrierInsteadGiveZero) {
  EXPECT_THAT(runKernel(shuffleOfEightLanes(0), {}), ElementsAre(5 + 6 + 7 + 8));
  EXPECT_THAT([] { runKernel(shuffleOfEightLanes(1), {}); },
              ThrowsMessage<Error>(HasSubstr("came only after a barrier")));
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

TEST(Waiting, AbsentLanesThatOnlyExitGiveZero) {
  for (const EngineChoice engine : {EngineChoice::Warp, EngineChoice::Thread}) {
    EXPECT_THAT(runKernel(shufflesInALoop(""), {.engine = engine}), Each(1));
  }
}

TEST(Waiting, LanesThatComeAnIterationLaterAreWaitedFor) {
  // Even lanes shuffle in the first and the last iteration, and odd ones only in between.
  const std::vector<uint32_t> words = runKernel(shufflesInALoop("xor.b32 %r2, %r2, 1;"), {});
  for (uint32_t lane = 0; lane < 32; ++lane) {
    EXPECT_EQ(words[lane], (lane ^ 1) + 2) << lane;
  }
}

TEST(Waiting, AllWarpsReadAReductionBeforeItIsOverwritten) {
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

TEST(Waiting, OneLaneThatTrapsEndsTheKernelWhereverItIs) {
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

TEST(Waiting, BarrierSeesWritesOfThreadsThatExit) {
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

TEST(Waiting, BarrierSeesWritesOfThreadsThatLeaveItsLoop) {
  const TestKernel kernel = kernelOf(R"(
    .shared .u32 gift;
    mov.u32 %r0, 0;
    top: setp.eq.u32 %p0, %r0, %thread; @%p0 bra leave;
    barrier.sync 0; ld.shared.u32 %r1, [gift]; barrier.sync 0;
    red.global.add.u32 [%out], %r1; add.u32 %r0, %r0, 1; bra top;
    leave: add.u32 %r0, %r0, 1; st.shared.u32 [gift], %r0;)",
                                     {1}, {4}, 1);
  EXPECT_THAT(runKernel(kernel, {}), ElementsAre(3 * 1 + 2 * 2 + 1 * 3));
}

TEST(Waiting, LanesMeetAgainAfterAnInnerLoopThatSharesItsHeader) {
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
