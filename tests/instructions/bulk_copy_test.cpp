#include <cmath>
#include <cstring>

#include "instructions/checked_module.h"
#include "instructions/inputs.h"

namespace anywarp::test {
namespace {

using testing::Each;

uint32_t scrambled(uint32_t i) { return i * 2654435761U + 7; }

TEST(BulkCopy, GoesToSharedMemoryAndBack) {
  // The first word of the input is the size, and the copy starts behind it. Each thread adds 1 to
  // its share of the words.
  const CheckedModule module(kernelAround(R"(
    .shared .align 16 .b8 tile[4096]; .shared .b64 full;
    ld.global.u32 r0, [in]; setp.lt.u32 p0, tid, 32; @!p0 bra issued;
    elect.sync _|p0, -1; @!p0 bra issued;
    mbarrier.init.shared.b64 [full], 1; fence.mbarrier_init.release.cluster; fence.proxy.async;
    createpolicy.fractional.L2::evict_first.b64 rd0;
    cp.async.bulk.prefetch.L2.global.L2::cache_hint [in+16], r0, rd0;
    cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes.L2::cache_hint
        [tile], [in+16], r0, [full], rd0;
    mbarrier.arrive.expect_tx.shared.b64 _, [full], r0;
  issued:
    bar.sync 0;
  wait:
    mbarrier.try_wait.parity.shared.b64 p1, [full], 0; @!p1 bra wait;
    shl.b32 r1, tid, 2; mov.u32 r2, tile;
  add:
    setp.ge.u32 p1, r1, r0; @p1 bra added;
    add.u32 r3, r2, r1; ld.shared.u32 r4, [r3]; add.u32 r4, r4, 1; st.shared.u32 [r3], r4;
    add.u32 r1, r1, 256; bra add;
  added:
    fence.proxy.async.shared::cta; bar.sync 0; setp.eq.u32 p0, tid, 63;
    @p0 cp.async.bulk.global.shared::cta.bulk_group [out], [tile], r0;
    cp.async.bulk.commit_group; cp.async.bulk.wait_group.read 0;)"),
                             "sm_90");
  for (const uint32_t bytes : {0, 16, 48, 1008, 4096}) {
    std::vector<uint32_t> in = tabulate(4 + 1024, scrambled);
    in[0] = bytes;
    EXPECT_EQ(runBlock(module, {64}, 17, in),
              tabulate(64 * 17, [&](uint32_t i) { return i < bytes / 4 ? in[4 + i] + 1 : 0; }))
        << bytes;
  }
}

TEST(BulkCopy, EachLaneHasItsOwnPlaceAndSize) {
  const CheckedModule module(kernelAround(R"(
    .shared .align 16 .b8 rows[1920]; .shared .b64 full;
    setp.eq.u32 p0, tid, 0; @p0 mbarrier.init.shared.b64 [full], 40; bar.sync 0;
    rem.u32 r0, tid, 3; mad.lo.u32 r0, r0, 16, 16;
    mov.u32 r1, rows; mad.lo.u32 r1, tid, 48, r1; sub.u32 r2, 39, tid; mad.wide.u32 rd0, r2, 48, in;
    cvt.u64.u32 rd2, r1; st.bulk.weak.shared::cta [rd2], 48, 0;
    mbarrier.arrive.expect_tx.shared.b64 rd1, [full], r0;
    cp.async.bulk.shared::cta.global.mbarrier::complete_tx::bytes [r1], [rd0], r0, [full];
    bar.sync 0;
  wait:
    mbarrier.try_wait.shared.b64 p1, [full], rd1; @!p1 bra wait;
    cp.async.bulk.global.shared::cta.bulk_group [own], [r1], 48;
    cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)",
                                          12),
                             "sm_100");
  EXPECT_EQ(runBlock(module, {40}, 12, tabulate(40 * 12, scrambled)),
            tabulate(40 * 12, [](uint32_t i) {
              const uint32_t row = i / 12;
              return i % 12 < 4 + row % 3 * 4 ? scrambled((39 - row) * 12 + i % 12) : 0;
            }));
}

TEST(BulkCopy, FeedsARingOfBuffers) {
  // One thread fills two buffers in turn, and the first 63 sum their columns. The text has the
  // consumers first, so with 64 threads the producer is parked behind its own warp.
  const CheckedModule module(kernelAround(R"(
    .shared .align 16 .b8 ring[512]; .shared .b64 full[2], empty[2];
    setp.ne.u32 p0, tid, 0; @p0 bra ready;
    mbarrier.init.shared.b64 [full], 1; mbarrier.init.shared.b64 [full+8], 1;
    mbarrier.init.shared.b64 [empty], 63; mbarrier.init.shared.b64 [empty+8], 63;
  ready:
    bar.sync 0; mov.u32 r0, 0; mov.u32 r9, 0; mov.u32 r10, %ntid.x; sub.u32 r10, r10, 1;
    setp.eq.u32 p0, tid, r10; @p0 bra produce; setp.ge.u32 p0, tid, 63; @p0 exit;
  consume:
    and.b32 r1, r0, 1; bfe.u32 r2, r0, 1, 1; mov.u32 r3, full; mad.lo.u32 r3, r1, 8, r3;
  filled:
    mbarrier.try_wait.parity.shared.b64 p1, [r3], r2; @!p1 bra filled;
    mov.u32 r4, ring; mad.lo.u32 r4, r1, 256, r4; mad.lo.u32 r4, tid, 4, r4;
    ld.shared.u32 r5, [r4]; mad.lo.u32 r9, r9, 3, r5;
    mov.u32 r3, empty; mad.lo.u32 r3, r1, 8, r3; mbarrier.arrive.shared.b64 _, [r3];
    add.u32 r0, r0, 1; setp.lt.u32 p1, r0, 9; @p1 bra consume;
    st.global.u32 [own], r9; exit;
  produce:
    and.b32 r1, r0, 1; bfe.u32 r2, r0, 1, 1; xor.b32 r2, r2, 1;
    mov.u32 r3, empty; mad.lo.u32 r3, r1, 8, r3;
  drained:
    mbarrier.try_wait.parity.shared.b64 p1, [r3], r2; @!p1 bra drained;
    mov.u32 r3, full; mad.lo.u32 r3, r1, 8, r3; mov.u32 r4, ring; mad.lo.u32 r4, r1, 256, r4;
    mad.wide.u32 rd0, r0, 256, in; mbarrier.arrive.expect_tx.shared.b64 _, [r3], 256;
    cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [r4], [rd0], 256, [r3];
    add.u32 r0, r0, 1; setp.lt.u32 p1, r0, 9; @p1 bra produce;)"),
                             "sm_90");
  for (const uint32_t threads : {64, 96}) {
    EXPECT_EQ(runBlock(module, {threads}, 1, tabulate(9 * 64, scrambled)),
              tabulate(threads, [](uint32_t column) {
                uint32_t sum = 0;
                for (uint32_t row = 0; row < 9 && column < 63; ++row) {
                  sum = sum * 3 + scrambled(row * 64 + column);
                }
                return sum;
              }));
  }
}

TEST(BulkCopy, AMaskChoosesBytes) {
  const CheckedModule module(kernelAround(R"(
    .shared .align 16 .b32 words[8]; mov.u32 r0, words; mad.lo.u32 r0, tid, 4, r0;
    st.shared.u32 [r0], 0x44332211; st.global.u32 [own], -1; fence.proxy.async; bar.sync 0;
    setp.eq.u32 p0, tid, 0; mov.b16 h0, 0x90F2;
    @p0 cp.async.bulk.global.shared::cta.bulk_group.cp_mask [out], [words], 32, h0;)"),
                             "sm_100");
  constexpr std::array<uint32_t, 4> kExpected{0xFFFF22FF, 0x44332211, 0xFFFFFFFF, 0x44FFFF11};
  EXPECT_EQ(runBlock(module, {8}), tabulate(8, [&](uint32_t i) { return kExpected[i % 4]; }));
}

TEST(BulkCopy, OneThatLeavesSharedMemoryFails) {
  expectFault(
      [] {
        runBlock(CheckedModule(kernelAround(R"(
          .shared .align 16 .b8 tile[16]; .shared .b64 full; mbarrier.init.shared.b64 [full], 1;
          cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [in], 65536, [full];)"),
                               "sm_90"),
                 {1}, 1, std::vector<uint32_t>(16384));
      },
      CUDA_ERROR_ILLEGAL_ADDRESS, "65536 bytes runs past the end of shared memory");
}

/// A kernel whose blocks each reduce `bytes` of `in` into `out`.
std::string reducingKernel(std::string_view form, uint32_t bytes) {
  return kernelAround(formatted(R"(
    .shared .align 16 .b8 tile[{1}]; .shared .b64 full; mbarrier.init.shared.b64 [full], 1;
    mbarrier.arrive.expect_tx.shared.b64 rd0, [full], {1};
    cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes [tile], [in], {1}, [full];
  wait:
    mbarrier.try_wait.shared.b64 p0, [full], rd0; @!p0 bra wait;
    cp.reduce.async.bulk.global.shared::cta.bulk_group.{0} [out], [tile], {1};
    cp.async.bulk.commit_group; cp.async.bulk.wait_group 0;)",
                                form, bytes));
}

/// Reduces each input's `b` into its `a`, and has `judge` look at the result.
void checkBulkReduction(std::string_view form, unsigned width, const Inputs& inputs,
                        const std::function<bool(const Operands&, uint64_t)>& judge) {
  const size_t size = width / 8;
  std::vector<uint8_t> old(inputs.size() * size);
  std::vector<uint8_t> operands(old.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    std::memcpy(&old[i * size], &inputs[i].a, size);
    std::memcpy(&operands[i * size], &inputs[i].b, size);
  }
  const Buffer<uint8_t> out(old);
  CheckedModule(reducingKernel(form, old.size()), "sm_90")
      .run("k", {1}, {1}, Buffer<uint8_t>(operands), out);
  const std::vector<uint8_t> results = out.read();
  for (size_t i = 0; i < inputs.size(); ++i) {
    uint64_t result = 0;
    std::memcpy(&result, &results[i * size], size);
    ASSERT_TRUE(judge(inputs[i], result))
        << formatted("{} of {:#x} and {:#x} is {:#x}", form, inputs[i].a, inputs[i].b, result);
  }
}

TEST(BulkReduction, OfIntegers) {
  const auto check = [](std::string_view form, IntegerType type, auto reduce) {
    checkBulkReduction(form, type.width, integerInputs(), [&](const Operands& in, uint64_t result) {
      return type(result) == type(reduce(type(in.a), type(in.b)));
    });
  };
  for (const IntegerType type : {kU32, kS32, kU64, kS64}) {
    check(formatted("min.{}", type.name), type, [](Wide a, Wide b) { return std::min(a, b); });
    check(formatted("max.{}", type.name), type, [](Wide a, Wide b) { return std::max(a, b); });
  }
  for (const IntegerType type : {kS32, kU64}) {
    check(formatted("add.{}", type.name), type, std::plus());
    check(formatted("and.b{}", type.width), type, std::bit_and());
    check(formatted("or.b{}", type.width), type, std::bit_or());
    check(formatted("xor.b{}", type.width), type, std::bit_xor());
  }
  check("inc.u32", kU32, [](Wide a, Wide b) { return a < b ? a + 1 : 0; });
  check("dec.u32", kU32, [](Wide a, Wide b) { return a != 0 && a <= b ? a - 1 : b; });
}

TEST(BulkReduction, OfFloats) {
  const auto check = [](std::string_view operation, Format format, auto function) {
    const auto flush = [&](double x) { return format.width() == 32 ? format.flush(x) : x; };
    const RealFunction binary = [&](mpfr_ptr result, mpfr_srcptr a, mpfr_srcptr b, mpfr_srcptr,
                                    mpfr_rnd_t mode) { return function(result, a, b, mode); };
    checkBulkReduction(
        formatted("{}.{}", operation, format.name), format.width(), floatInputs(format),
        [&](const Operands& in, uint64_t result) {
          const double expected = flush(format.compute(
              binary, {flush(format.decode(in.a)), flush(format.decode(in.b))}, MPFR_RNDN));
          return std::isnan(expected) ? std::isnan(format.decode(result))
                                      : result == format.encode(expected);
        });
  };
  check("add", kF32, mpfr_add);
  check("add", kF64, mpfr_add);
  for (const Format format : {kF16, kBf16}) {
    check("add.noftz", format, mpfr_add);
    check("min", format, mpfr_min);
    check("max", format, mpfr_max);
  }
}

TEST(BulkReduction, IsAtomicAmongBlocks) {
  const Buffer<float> out(64);
  CheckedModule(reducingKernel("add.f32", 256), "sm_90")
      .run("k", {20'000}, {1}, Buffer<float>(std::vector<float>(64, 1)), out);
  EXPECT_THAT(out.read(), Each(20'000));
}

}  // namespace
}  // namespace anywarp::test
