#include "instructions/forms.h"

namespace anywarp::test {
namespace {

using In = const Operands&;
using testing::Each;
using testing::ElementsAre;

TEST(Memory, EveryWidthInEverySpace) {
  Forms forms;
  // The slot is the thread's own, and its address is in t64.
  const std::vector<std::pair<std::string, std::string>> spaces = {
      {".global", "mov.b64 t64, in;"},
      {".local", "mov.u64 t64, ownSlot;"},
      {"", "cvta.local.u64 t64, ownSlot;"},
      {".shared", "mov.u64 t64, slots; mov.u32 t32, %tid.x; mad.wide.u32 t64, t32, 32, t64;"},
      {"", "cvta.shared.u64 t64, slots; mov.u32 t32, %tid.x; mad.wide.u32 t64, t32, 32, t64;"}};
  for (const auto& [space, locate] : spaces) {
    const auto add = [&](std::string_view accesses, auto oracle) {
      forms.add(formatted("{{ .local .align 16 .b8 ownSlot[32]; .shared .align 16 .b8 slots[{}]; "
                          "{} st{}.v2.b64 [t64], {{a64, b64}}; {} }}",
                          space == ".shared" || locate.starts_with("cvta.shared") ? 4096 : 16,
                          locate, space, formatErased(accesses, std::make_format_args(space))),
                64, oracle);
    };
    add("ld{0}.s8 x64, [t64+3];", [](In in) { return kS8(in.a >> 24); });
    add("ld{0}.u16 x64, [t64+10];", [](In in) { return kU16(in.b >> 16); });
    add("st{0}.u8 [t64+1], c32; ld{0}.s32 x64, [t64];",
        [](In in) { return kS32((in.a & ~0xFF00ULL) | (in.c & 0xFF) << 8); });
    add("ld{0}.v4.b32 {{x32, t32, t32, t32}}, [t64]; mov.b64 x64, {{t32, x32}};",
        [](In in) { return in.a << 32 | in.b >> 32; });
  }
  forms.check(integerInputs());
}

TEST(Memory, OrderedAndHintedAccesses) {
  Forms forms;
  const auto add = [&](std::string_view store, std::string_view load) {
    forms.add(formatted("{}.v2.b64 [in], {{c64, d64}}; {}.v4.b32 {{t32, x32, x32, x32}}, [in]; "
                        "mov.b64 x64, {{t32, x32}};",
                        store, load),
              64, [](In in) { return kU32(in.c) | in.d >> 32 << 32; });
  };
  add("st.volatile.global", "ld.volatile.global");
  add("st.relaxed.gpu", "ld.relaxed.cta.L2::128B");
  add("st.release.sys.global", "ld.acquire.gpu.global");
  add("st.weak.global.wt", "ld.global.cv");
  add("membar.gl; st.global.cs",
      "fence.acq_rel.gpu; prefetch.global.L2 [in]; ld.global.L1::no_allocate");
  forms.add(
      "createpolicy.fractional.L2::evict_last.b64 t64, 1.0; st.global.L2::cache_hint.b64 [in], "
      "a64, t64; ld.global.L2::cache_hint.b64 x64, [in], t64;",
      64, [](In in) { return in.a; });
  forms.add(
      "{ .reg .b128 q, r; mov.b128 q, {a64, b64}; st.relaxed.sys.b128 [in], q; ld.b128 r, [in]; "
      "mov.b128 {t64, x64}, r; }",
      64, [](In in) { return in.b; });
  forms.add(
      "st.global.v4.b64 [in], {a64, b64, c64, d64}; st.global.v4.b64 [in], {_, _, _, a64}; "
      "ld.global.v8.b32 {_, _, _, _, x32, _, t32, _}, [in]; mov.b64 x64, {x32, t32};",
      64, [](In in) { return kU32(in.c) | in.a << 32; });
  forms.check(integerInputs(), "sm_100");
}

TEST(Memory, GuardedAccessesDoNotHappen) {
  const CheckedModule module(kernelAround(R"(
    and.b32 r0, tid, 1; setp.eq.u32 p0, r0, 0;
    selp.b64 rd0, in, 0, p0; selp.b64 rd1, own, 8, p0;
    @p0 ld.global.b32 r1, [rd0];
    @p0 st.global.b32 [rd1], r1;)"));
  EXPECT_EQ(runBlock(module, {40}, 1, {7}),
            tabulate(40, [](uint32_t i) { return i % 2 == 0 ? 7 : 0; }));
}

TEST(Memory, VariablesStartAtZeroOrTheirInitialValue) {
  const CheckedModule module(R"(
    .global .u32 zero[4]; .const .u32 constantZero;
    .const .u16 table[4] = {1, 2, 3}; .global .u32 numbers[2] = {10, 20};
    .global .u64 pointers[2] = {generic(numbers) + 4, generic(table)};)" +
                             kernelAround(R"(
    ld.global.u32 r0, [zero+12]; ld.const.u32 r1, [constantZero]; add.u32 r0, r0, r1;
    ld.const.u16 r1, table[2];
    ld.global.u64 rd0, [pointers]; ld.u32 r2, [rd0];
    ld.global.u64 rd0, [pointers+8]; ld.u16 r3, [rd0+2];
    st.global.v4.u32 [out], {r0, r1, r2, r3};)"));
  EXPECT_THAT(runBlock(module, {1}, 4), ElementsAre(0, 3, 20, 2));
}

TEST(Memory, GenericAddressesKnowTheirSpace) {
  std::string body = R"(
    .shared .b32 s; .local .b32 l;
    cvta.shared.u64 rd0, s; cvta.local.u64 rd1, l; cvta.global.u64 rd2, g; cvta.const.u64 rd3, c;
    setp.eq.u32 p0, tid, 1; selp.b64 rd0, rd1, rd0, p0;
    setp.eq.u32 p0, tid, 2; selp.b64 rd0, rd2, rd0, p0;
    setp.eq.u32 p0, tid, 3; selp.b64 rd0, rd3, rd0, p0; mov.b32 r0, 0;)";
  for (const char* space : {"const", "global", "local", "shared"}) {
    body += formatted("isspacep.{} p0, rd0; shl.b32 r0, r0, 1; @p0 or.b32 r0, r0, 1;", space);
  }
  const CheckedModule module(".global .b32 g; .const .b32 c;" +
                             kernelAround(body + "st.b32 [own], r0;"));
  EXPECT_THAT(runBlock(module, {4}), ElementsAre(1, 2, 4, 8));
}

TEST(Memory, DynamicSharedMemoryFollowsTheStatic) {
  const CheckedModule module(".extern .shared .align 64 .b8 dynamic[];" + kernelAround(R"(
    .shared .b8 fixed[3];
    st.shared.u8 [fixed+2], 5; st.shared.u32 [dynamic], -1; st.shared.u32 [dynamic+96], 9;
    ld.shared.u8 r0, [fixed+2]; ld.shared.u32 r1, [dynamic+96];
    mov.u32 r2, dynamic; and.b32 r2, r2, 63; mov.u32 r3, %dynamic_smem_size;
    st.global.v4.u32 [out], {r0, r1, r2, r3};)"));
  const Buffer<uint32_t> out(4);
  harness::check(module.launch("k", {.sharedBytes = 100}, out, out));
  EXPECT_THAT(out.read(), ElementsAre(5, 9, 0, 100));
}

TEST(Memory, ParametersCanBeIndexed) {
  const CheckedModule module(R"(
    .entry k(.param .s8 small, .param .align 8 .b8 table[32], .param .u64 .ptr .global .align 1 to) {
      .reg .b32 r<4>; .reg .b64 rd<4>;
      mov.u32 r0, %tid.x; mov.u64 rd0, table; mad.wide.u32 rd0, r0, 4, rd0;
      ld.param.u32 r1, [rd0]; cvta.param.u64 rd0, rd0; ld.u32 r2, [rd0];
      ld.param.s8 r3, [small]; mad.lo.s32 r1, r1, r2, r3;
      ld.param.u64 rd1, [to]; mad.wide.u32 rd1, r0, 4, rd1; st.global.u32 [rd1], r1;
    })");
  const Buffer<int> out(8);
  module.run("k", {1}, {8}, int8_t{-1}, std::array{1, 2, 3, 4, 5, 6, 7, 8}, out);
  EXPECT_THAT(out.read(), ElementsAre(0, 3, 8, 15, 24, 35, 48, 63));
}

TEST(Memory, StackAllocationsAreDistinctUntilRestored) {
  const CheckedModule module(kernelAround(R"(
    mad.wide.u32 rd0, tid, 4, 4;
    alloca.u64 rd1, rd0; stacksave.u64 rd4; alloca.u64 rd2, 8, 64;
    st.local.u32 [rd1], tid; st.local.u32 [rd2], 1000; ld.local.u32 r1, [rd2];
    stackrestore.u64 rd4; alloca.u64 rd3, 8, 64;
    ld.local.u32 r0, [rd1]; add.u32 r0, r0, r1; sub.u32 r0, r0, tid;
    sub.u64 rd3, rd3, rd2; and.b64 rd2, rd2, 63; or.b64 rd2, rd2, rd3;
    cvt.u32.u64 r1, rd2; add.u32 r0, r0, r1; st.global.u32 [own], r0;)"));
  EXPECT_THAT(runBlock(module, {40}), Each(1000));
}

TEST(Memory, AsyncCopiesFillWithZeros) {
  const CheckedModule module(kernelAround(R"(
    .shared .align 16 .b8 stage[1024];
    mov.u32 r0, stage; mad.lo.u32 r0, tid, 32, r0;
    st.shared.v4.b32 [r0], {-1, -1, -1, -1}; st.shared.v4.b32 [r0+16], {-1, -1, -1, -1};
    setp.eq.u32 p0, tid, 0; selp.b64 rd0, 0, in, p0;
    cp.async.cg.shared.global.L2::128B [r0], [rd0], 16, tid;
    cp.async.ca.shared.global [r0+16], [rd0], 8, p0;
    cp.async.commit_group;
    cp.async.ca.shared::cta.global [r0+24], [in+8], 4;
    cp.async.wait_group 1; cp.async.wait_all;
    ld.shared.v4.b32 {r1, r2, r3, r4}, [r0]; st.global.v4.b32 [own], {r1, r2, r3, r4};
    ld.shared.v4.b32 {r1, r2, r3, r4}, [r0+16]; st.global.v4.b32 [own+16], {r1, r2, r3, r4};)",
                                          8));
  const std::vector<uint32_t> in = {0x11223344, 0x55667788, 0x99AABBCC, 0xDDEEFF01};
  std::vector<uint32_t> expected;
  for (int bytes = 0; bytes <= 16; ++bytes) {
    for (int word = 0; word < 4; ++word) {
      expected.push_back(fieldOf(in[word], 0, 8 * std::clamp(bytes - 4 * word, 0, 4)));
    }
    expected.insert(expected.end(), {bytes == 0 ? 0 : in[0], bytes == 0 ? 0 : in[1], in[2], ~0U});
  }
  EXPECT_EQ(runBlock(module, {17}, 8, in), expected);
}

}  // namespace
}  // namespace anywarp::test
