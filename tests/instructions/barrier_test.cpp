#include "instructions/checked_module.h"

namespace anywarp::test {
namespace {

using testing::Each;

TEST(Barrier, OrdersGlobalMemoryAndSkipsExitedThreads) {
  const CheckedModule module(kernelAround(R"(
    setp.ge.u32 p0, tid, 70; @p0 exit;
    st.global.u32 [own], tid;
    bar.sync 0;
    sub.u32 r0, 69, tid; mad.wide.u32 rd0, r0, 4, out; ld.global.u32 r1, [rd0];
    barrier.cta.sync 1;
    st.global.u32 [own], r1;)"));
  EXPECT_EQ(runBlock(module, {160}), tabulate(160, [](uint32_t i) { return i < 70 ? 69 - i : 0; }));
}

TEST(Barrier, Reduces) {
  const CheckedModule module(kernelAround(R"(
    setp.lt.u32 p0, tid, 45; setp.lt.u32 p1, tid, 1000;
    bar.red.popc.u32 r0, 0, !p0;
    bar.red.and.pred p2, 0, p0; @p2 add.u32 r0, r0, 100;
    bar.red.and.pred p2, 0, p1; @p2 add.u32 r0, r0, 1000;
    barrier.red.or.aligned.pred p2, 2, p0; @p2 add.u32 r0, r0, 10000;
    bar.red.or.pred p2, 2, !p1; @p2 add.u32 r0, r0, 100000;
    st.global.u32 [own], r0;)"));
  EXPECT_THAT(runBlock(module, {10, 10}), Each(11055));
}

TEST(Barrier, NamedBarriersPairAProducerWithAConsumer) {
  const CheckedModule module(kernelAround(R"(
    .shared .b32 box[32];
    mov.u32 r0, %laneid; mov.u32 r1, box; mad.lo.u32 r1, r0, 4, r1;
    mov.u32 r2, 0; mov.u32 r3, 0; setp.lt.u32 p0, tid, 32;
    setp.ge.u32 p1, tid, 64; @p1 bra end; @p0 bra consume;
  produce:
    add.u32 r4, r0, r2; st.shared.u32 [r1], r4; bar.arrive 1, 64; bar.sync 2, 64;
    add.u32 r2, r2, 1; setp.lt.u32 p1, r2, 5; @p1 bra produce;
    bra end;
  consume:
    bar.sync 1, 64; ld.shared.u32 r4, [r1]; add.u32 r3, r3, r4; bar.arrive 2, 64;
    add.u32 r2, r2, 1; setp.lt.u32 p1, r2, 5; @p1 bra consume;
  end:
    bar.sync 0; st.global.u32 [own], r3;)"));
  EXPECT_EQ(runBlock(module, {96}),
            tabulate(96, [](uint32_t i) { return i < 32 ? 5 * i + 10 : 0; }));
}

TEST(Barrier, ABlockIsItsOwnClusterByDefault) {
  const CheckedModule module(kernelAround(R"(
    .shared .b32 value;
    setp.eq.u32 p0, tid, 63; @p0 st.shared.u32 [value], 6;
    barrier.cluster.arrive.release.aligned; barrier.cluster.wait.acquire.aligned;
    mov.u32 r0, value; mov.u32 r1, %cluster_ctarank; mapa.shared::cluster.u32 r0, r0, r1;
    ld.shared::cluster.u32 r0, [r0]; mov.u32 r1, %cluster_nctarank; add.u32 r0, r0, r1;
    st.global.u32 [own], r0;)"),
                             "sm_90");
  EXPECT_THAT(runBlock(module, {64}), Each(7));
}

constexpr const char* kInitialize = R"(
  .shared .b64 object; .shared .b32 total;
  setp.eq.u32 p0, tid, 0; mov.u32 r0, %ntid.x;
  @p0 mbarrier.init.shared.b64 [object], r0; @p0 st.shared.u32 [total], 0; bar.sync 0;)";

TEST(Mbarrier, PhasesSeparateRounds) {
  // In each of three rounds all add one, wait by token, read the total, and wait by parity.
  const CheckedModule module(kernelAround(std::string(kInitialize) + R"(
    mov.u32 r1, 0; mov.u32 r2, 0; cvta.shared.u64 rd1, object;
  round:
    red.shared.add.u32 [total], 1;
    mbarrier.arrive.shared.b64 rd0, [object];
  first:
    mbarrier.test_wait.b64 p1, [rd1], rd0; @!p1 bra first;
    ld.shared.u32 r3, [total]; add.u32 r2, r2, r3;
    mov.u32 r4, object; cp.async.mbarrier.arrive.b64 [r4]; cp.async.mbarrier.arrive.noinc.shared.b64 [object];
  second:
    mbarrier.try_wait.parity.acquire.cta.shared::cta.b64 p1, [object], 1; @!p1 bra second;
    add.u32 r1, r1, 1; setp.lt.u32 p1, r1, 3; @p1 bra round;
    st.global.u32 [own], r2;)"),
                             "sm_90");
  EXPECT_THAT(runBlock(module, {80}), Each(80 + 160 + 240));
}

TEST(Mbarrier, CountsDropsAndTransactions) {
  const CheckedModule module(kernelAround(R"(
    .shared .b64 object;
    mbarrier.init.shared.b64 [object], 5;
    mbarrier.arrive.noComplete.shared.b64 rd0, [object], 2;
    mbarrier.arrive_drop.noComplete.shared.b64 rd0, [object], 2; mbarrier.pending_count.b64 r0, rd0;
    mbarrier.arrive.expect_tx.shared.b64 rd0, [object], 64;
    mbarrier.test_wait.shared.b64 p0, [object], rd0; selp.u32 r1, 1, 0, p0;
    mbarrier.complete_tx.relaxed.cta.shared.b64 [object], 64;
    mbarrier.test_wait.shared.b64 p0, [object], rd0; selp.u32 r2, 1, 0, p0;
    mbarrier.arrive.noComplete.shared.b64 rd0, [object], 1; mbarrier.pending_count.b64 r3, rd0;
    mbarrier.inval.shared.b64 [object];
    st.global.v4.u32 [out], {r0, r1, r2, r3};)"),
                             "sm_90");
  EXPECT_THAT(runBlock(module, {1}, 4), testing::ElementsAre(3, 0, 1, 3));
}

}  // namespace
}  // namespace anywarp::test
