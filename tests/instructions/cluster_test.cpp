#include "instructions/checked_module.h"

namespace anywarp::test {
namespace {

using testing::Each;

/// kernelAround() for clusters of `size`. It adds `rank`, `blocks` and `next`, the following rank,
/// and `own` counts through the whole grid.
std::string clusterKernel(std::string_view size, std::string_view body,
                          unsigned wordsPerThread = 1) {
  std::string text = kernelAround(formatted(R"(
    .reg .b32 rank, blocks, next;
    mov.u32 rank, %cluster_ctarank; mov.u32 blocks, %cluster_nctarank;
    add.u32 next, rank, 1; rem.u32 next, next, blocks;
    mov.u32 r0, %ctaid.z; mov.u32 r1, %nctaid.y; mov.u32 r2, %ctaid.y; mad.lo.u32 r0, r0, r1, r2;
    mov.u32 r1, %nctaid.x; mov.u32 r2, %ctaid.x; mad.lo.u32 r0, r0, r1, r2;
    mov.u32 r1, %ntid.x; mul.lo.u32 r0, r0, r1; mad.wide.u32 own, r0, {}, own;
    {})",
                                            4 * wordsPerThread, body),
                                  wordsPerThread);
  return text.insert(text.find('{'), formatted(".reqnctapercluster {} ", size));
}

std::vector<uint32_t> runClusters(const CheckedModule& module, harness::Size grid, unsigned threads,
                                  unsigned wordsPerThread = 1,
                                  const std::vector<uint32_t>& in = {0}) {
  const Buffer<uint32_t> out(grid.x * grid.y * grid.z * threads * wordsPerThread);
  module.run("k", grid, {threads}, Buffer<uint32_t>(in), out);
  return out.read();
}

constexpr const char* kSynchronize = "barrier.cluster.arrive; barrier.cluster.wait;";

TEST(Cluster, RegistersGiveTheBlocksPlace) {
  // A barrier makes the blocks run together, and without one they need not.
  for (const char* barrier : {"", kSynchronize}) {
    std::string body = barrier;
    uint32_t offset = 0;
    for (const char* name : {"clusterid", "nclusterid", "cluster_ctaid", "cluster_nctaid"}) {
      for (const char axis : {'x', 'y', 'z'}) {
        body += formatted("mov.u32 r0, %{}.{}; st.u32 [own+{}], r0;", name, axis, offset);
        offset += 4;
      }
    }
    body += R"(mov.pred p0, %is_explicit_cluster; selp.u32 r0, 1, 0, p0;
               st.v4.u32 [own+48], {rank, blocks, r0, r0};)";
    std::vector<uint32_t> expected;
    for (uint32_t block = 0; block < 4 * 3 * 6; ++block) {
      const uint32_t x = block % 4;
      const uint32_t y = block / 4 % 3;
      const uint32_t z = block / 12;
      expected.insert(expected.end(), {x / 2, y, z / 3, 2, 3, 2, x % 2, 0, z % 3, 2, 1, 3,
                                       z % 3 * 2 + x % 2, 6, 1, 1});
    }
    EXPECT_EQ(
        runClusters(CheckedModule(clusterKernel("2, 1, 3", body, 16), "sm_90"), {4, 3, 6}, 1, 16),
        expected);
  }
}

TEST(Cluster, ValuesTravelRoundItsBlocks) {
  // Seven times, each thread takes the word of its opposite in the next block, by turns through a
  // shared and a generic address.
  const CheckedModule module(clusterKernel("3", R"(
    .shared .b32 words[70];
    mov.u32 r0, words; mad.lo.u32 r1, tid, 4, r0; sub.u32 r2, 69, tid; mad.lo.u32 r2, r2, 4, r0;
    mapa.shared::cluster.u32 r3, r2, next;
    cvt.u64.u32 rd0, r2; cvta.shared.u64 rd0, rd0; mapa.u64 rd0, rd0, next;
    mov.u32 r4, %ctaid.x; mad.lo.u32 r4, r4, 100, tid; mov.u32 r5, 0;
  round:
    st.shared.u32 [r1], r4; barrier.cluster.arrive.release.aligned; barrier.cluster.wait.aligned;
    and.b32 r6, r5, 1; setp.eq.u32 p0, r6, 0;
    @p0 ld.shared::cluster.u32 r4, [r3]; @!p0 ld.u32 r4, [rd0];
    fence.acq_rel.cluster; barrier.cluster.arrive.relaxed; barrier.cluster.wait.acquire;
    add.u32 r5, r5, 1; setp.lt.u32 p0, r5, 7; @p0 bra round;
    st.global.u32 [own], r4;)"),
                             "sm_90");
  EXPECT_EQ(runClusters(module, {60}, 70), tabulate(60 * 70, [](uint32_t i) {
              const uint32_t block = i / 70;
              return (block / 3 * 3 + (block + 7) % 3) * 100 + 69 - i % 70;
            }));
}

TEST(Cluster, AnAddressMeansTheSameInEveryBlock) {
  // Each block hands the next one a mapped address of its own variable.
  const CheckedModule module(clusterKernel("4",
                                           formatted(R"(
    .shared .b32 value, letter;
    st.shared.u32 [value], rank; {0}
    mapa.shared::cluster.u32 r0, value, rank; mapa.shared::cluster.u32 r1, letter, next;
    st.shared::cluster.u32 [r1], r0; {0}
    ld.shared.u32 r0, [letter]; ld.shared::cluster.u32 r1, [r0]; getctarank.shared::cluster.u32 r2, r0;
    cvt.u64.u32 rd0, r0; cvta.shared::cluster.u64 rd0, rd0; getctarank.u64 r3, rd0;
    mapa.u64 rd1, rd0, rank; cvta.shared.u64 rd2, value; mov.u32 r4, 0;
    setp.eq.u64 p0, rd1, rd2; @p0 or.b32 r4, r4, 1;
    isspacep.shared p0, rd1; @p0 or.b32 r4, r4, 2;
    isspacep.shared::cluster p0, rd0; @p0 or.b32 r4, r4, 4;
    isspacep.shared::cta p0, rd0; @p0 or.b32 r4, r4, 8;
    isspacep.global p0, rd0; @p0 or.b32 r4, r4, 16;
    isspacep.shared::cluster p0, out; @p0 or.b32 r4, r4, 32;
    st.global.v4.u32 [own], {{r1, r2, r3, r4}}; {0})",
                                                     kSynchronize),
                                           4),
                             "sm_90");
  EXPECT_EQ(runClusters(module, {8}, 1, 4),
            tabulate(32, [](uint32_t i) { return i % 4 == 3 ? 7 : (i / 4 + 3) % 4; }));
}

TEST(Cluster, AtomicsReachOtherBlocks) {
  const CheckedModule module(clusterKernel("8", formatted(R"(
    .shared .b32 total; st.shared.u32 [total], 0; {0}
    and.b32 r0, tid, 7; mapa.shared::cluster.u32 r1, total, r0;
    red.relaxed.cluster.shared::cluster.add.u32 [r1], rank;
    cvta.shared.u64 rd0, total; mapa.u64 rd0, rd0, next; atom.add.u32 r2, [rd0], 1000; {0}
    ld.shared.u32 r0, [total]; st.global.u32 [own], r0;)",
                                                          kSynchronize)),
                             "sm_90");
  EXPECT_THAT(runClusters(module, {16}, 64), Each(8 * 28 + 64'000));
}

TEST(Cluster, ArrivingDoesNotWaitAndExitedThreadsDoNotCount) {
  // Block 0 and a part of the others leave at once. One warp waits before the block's barrier, and
  // the other after it. Block 1 gets to its wait only once block 2 is past its own.
  const CheckedModule module(clusterKernel("3", R"(
    setp.eq.u32 p0, rank, 0; setp.ge.or.u32 p0, tid, 50, p0; @p0 exit;
    st.global.u32 [own], 1; barrier.cluster.arrive;
    setp.ne.u32 p0, rank, 1; @p0 bra go;
  hold:
    ld.acquire.cluster.u32 r0, [in]; setp.eq.u32 p0, r0, 0; @p0 bra hold;
  go:
    setp.lt.u32 p1, tid, 32; @p1 barrier.cluster.wait; barrier.sync 0; @!p1 barrier.cluster.wait;
    st.release.cluster.u32 [in], 1;
    sub.u32 r0, 3, rank; mad.lo.u32 r0, r0, 96, tid; mad.wide.u32 rd0, r0, 4, out;
    ld.relaxed.cluster.u32 r1, [rd0]; setp.ne.u32 p0, r1, 0; @p0 st.relaxed.cluster.u32 [own], 2;)"),
                             "sm_90");
  EXPECT_EQ(runClusters(module, {3}, 96),
            tabulate(3 * 96, [](uint32_t i) { return i >= 96 && i % 96 < 50 ? 2 : 0; }));
}

TEST(Cluster, ADeadlockIsAnError) {
  expectFault(
      [] {
        runClusters(CheckedModule(clusterKernel("2", R"(
          setp.lt.u32 p0, tid, 32; @p0 barrier.sync 0; barrier.cluster.arrive; barrier.cluster.wait;)"),
                                  "sm_90"),
                    {2}, 64);
      },
      CUDA_ERROR_LAUNCH_FAILED, "wait at the cluster's barrier");
}

/// Each block's barrier `full` expects `bytes`, which `send` delivers to `inbox`. Each thread then
/// puts out four words of that.
std::string messageKernel(uint32_t bytes, std::string_view send) {
  return clusterKernel("4",
                       formatted(R"(
    .shared .align 16 .b32 inbox[128], outbox[128]; .shared .b64 full;
    .reg .b32 here, there, signal;
    mov.u32 here, inbox; mad.lo.u32 here, tid, 16, here; st.shared.v4.u32 [here], {{5, 5, 5, 5}};
    mov.u32 r0, outbox; mad.lo.u32 r0, tid, 16, r0; st.shared.v4.u32 [r0], {{rank, tid, 2, 9}};
    setp.eq.u32 p0, tid, 0; @p0 mbarrier.init.shared.b64 [full], 1;
    mapa.shared::cluster.u32 there, here, next; mapa.shared::cluster.u32 signal, full, next;
    fence.proxy.async; {2}
    @p0 mbarrier.arrive.expect_tx.release.cluster.shared::cluster.b64 _, [signal], {0};
    {1}
  wait:
    mbarrier.try_wait.parity.acquire.cluster.shared.b64 p1, [full], 0; @!p1 bra wait;
    ld.shared.v4.u32 {{r0, r1, r2, r3}}, [here]; st.global.v4.u32 [own], {{r0, r1, r2, r3}}; {2})",
                                 bytes, send, kSynchronize),
                       4);
}

using Message = std::array<uint32_t, 4>;

/// `expected` takes the rank before the receiver's, and the thread.
void checkMessages(uint32_t bytes, std::string_view send,
                   const std::function<Message(uint32_t, uint32_t)>& expected,
                   std::string_view target = "sm_90") {
  EXPECT_EQ(
      runClusters(CheckedModule(messageKernel(bytes, send), target), {8}, 32, 4,
                  tabulate(128, std::identity())),
      tabulate(8 * 128, [&](uint32_t i) { return expected((i / 128 + 3) % 4, i / 4 % 32)[i % 4]; }))
      << send;
}

TEST(Cluster, AsynchronousAccessesReportToTheReceiver) {
  checkMessages(512,
                "st.async.weak.shared::cluster.mbarrier::complete_tx::bytes.v4.b32 [there], {rank, "
                "tid, 2, 9}, [signal];",
                [](uint32_t sender, uint32_t thread) { return Message{sender, thread, 2, 9}; });
  checkMessages(32 * 16, R"(
    cvt.u64.u32 rd0, there; cvta.shared::cluster.u64 rd0, rd0;
    cvt.u64.u32 rd1, signal; cvta.shared::cluster.u64 rd1, rd1;
    st.async.mbarrier::complete_tx::bytes.u32 [rd0], rank, [rd1];
    red.async.relaxed.cluster.mbarrier::complete_tx::bytes.max.u32 [rd0+4], tid, [rd1];
    red.async.relaxed.cluster.shared::cluster.mbarrier::complete_tx::bytes.add.u64 [there+8], -6, [signal];)",
                [](uint32_t sender, uint32_t thread) {
                  return Message{sender, std::max(thread, 5U), UINT32_MAX, 4};
                });
}

TEST(Cluster, BulkCopiesGoBetweenBlocks) {
  checkMessages(512,
                "@p0 cp.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes "
                "[there], [outbox], 512, [signal];",
                [](uint32_t sender, uint32_t thread) { return Message{sender, thread, 2, 9}; });
  checkMessages(
      512,
      "@p0 cp.reduce.async.bulk.shared::cluster.shared::cta.mbarrier::complete_tx::bytes.add.u32 "
      "[there], [outbox], 512, [signal];",
      [](uint32_t sender, uint32_t thread) { return Message{sender + 5, thread + 5, 7, 14}; });
}

TEST(Cluster, AMulticastReachesTheBlocksOfItsMask) {
  // Block 0 sends the input's first half to blocks 0 and 3, and block 1 its second to 1 and 2.
  checkMessages(256, R"(
    setp.lt.and.u32 p1, rank, 2, p0; mad.wide.u32 rd0, rank, 256, in;
    setp.eq.u32 p2, rank, 0; selp.b16 h0, 9, 6, p2;
    @p1 cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster
        [inbox], [rd0], 256, [full], h0;)",
                [](uint32_t before, uint32_t thread) {
                  const uint32_t first = (before < 2 ? 64 : 0) + 4 * thread;
                  return thread < 16 ? Message{first, first + 1, first + 2, first + 3}
                                     : Message{5, 5, 5, 5};
                });
}

TEST(Cluster, NoLaunchIsCancelled) {
  checkMessages(
      16, R"(
    setp.eq.and.u32 p1, rank, 0, p0;
    @p1 clusterlaunchcontrol.try_cancel.async.shared::cta.mbarrier::complete_tx::bytes.multicast::cluster::all.b128 [outbox], [full];
  answer:
    mbarrier.try_wait.parity.shared.b64 p1, [full], 0; @!p1 bra answer;
    .reg .b128 response; ld.shared.b128 response, [outbox];
    clusterlaunchcontrol.query_cancel.is_canceled.pred.b128 p1, response;
    @p1 clusterlaunchcontrol.query_cancel.get_first_ctaid.v4.b32.b128 {r0, r1, r2, _}, response;
    @p1 clusterlaunchcontrol.query_cancel.get_first_ctaid::y.b32.b128 r1, response;
    selp.u32 r0, 1, 0, p1; st.shared.u32 [here], r0;)",
      [](uint32_t, uint32_t) { return Message{0, 5, 5, 5}; }, "sm_100a");
}

TEST(Cluster, ClustersMayWaitForLaterOnes) {
  // All meet at a counter, with a cluster's barrier inside the loop.
  const CheckedModule module(clusterKernel("2", formatted(R"(
    red.release.gpu.add.u32 [in], 1; .shared .b32 seen; mapa.shared::cluster.u32 r1, seen, 0;
  again:
    setp.eq.u32 p0, rank, 0; @p0 ld.acquire.gpu.u32 r0, [in]; @p0 st.shared.u32 [seen], r0; {0}
    ld.shared::cluster.u32 r0, [r1]; {0} setp.lt.u32 p0, r0, 24; @p0 bra again;
    st.global.u32 [own], r0;)",
                                                          kSynchronize)),
                             "sm_90");
  EXPECT_THAT(runClusters(module, {24}, 1), Each(24));
}

TEST(AsyncAccess, ThatReleasesNeedsNoBarrier) {
  const CheckedModule module(kernelAround(R"(
    st.async.release.gpu.global.u32 [own], tid; red.async.release.gpu.global.add.u32 [own], 3;)"),
                             "sm_100");
  EXPECT_EQ(runBlock(module, {40}), tabulate(40, [](uint32_t i) { return i + 3; }));
}

}  // namespace
}  // namespace anywarp::test
