#include "instructions/checked_module.h"

namespace anywarp::test {
namespace {

// What other producers than nvcc write.
using testing::ElementsAre;

TEST(Syntax, NestedScopesReuseNames) {
  const CheckedModule module(kernelAround(R"(
    mov.b32 r1, 1;
    { .reg .b32 r1; mov.b32 r1, 20; bra skip; mov.b32 r1, 0; skip: mov.b32 r2, r1; }
    { .reg .b32 r<2>; mov.b32 r1, 300; { bra skip; } mov.b32 r1, 0; skip: add.u32 r2, r2, r1; }
    add.u32 r0, r1, r2; st.global.b32 [own], r0;)"));
  EXPECT_THAT(runBlock(module, {1}), ElementsAre(321));
}

TEST(Syntax, CodeMayFollowTheEndOfABlock) {
  const CheckedModule module(kernelAround(R"(
    setp.gt.u32 p0, tid, 100; @p0 bra bad;
    st.global.b32 [own], 1; ret; st.global.b32 [own], 2;
  bad:
    trap; exit; st.global.b32 [own], 3;
  unused:)"));
  EXPECT_THAT(runBlock(module, {2}), ElementsAre(1, 1));
}

TEST(Syntax, ConstantsAndUntypedRegisters) {
  const CheckedModule module(kernelAround(R"(
    mov.b32 r0, 0f3FC00000; mul.f32 r0, r0, -2.0e0; cvt.rzi.s32.f32 r0, r0;
    mov.u32 r1, (WARP_SZ << 2) - 0b11 + 010;
    mov.f32 f0, 0d3FF8000000000000; mov.b32 r2, f0;
    add.u64 rd0, own, 16; mov.b16 h0, 0x1234U; mov.b32 r3, {h0, h0};
    st.global.v4.b32 [rd0+-16], {r0, r1, r2, r3};)"));
  EXPECT_THAT(runBlock(module, {1}, 4), ElementsAre(-3, 133, 0x3FC00000, 0x12341234));
}

TEST(Syntax, VectorRegisters) {
  const CheckedModule module(kernelAround(R"(
    .reg .v4 .b32 v, w;
    ld.global.v4.b32 v, [in]; mov.v4.b32 w, v; add.u32 w.x, v.w, v.g; st.global.v4.b32 [out], w;)"));
  EXPECT_THAT(runBlock(module, {1}, 4, {1, 2, 3, 4}), ElementsAre(6, 2, 3, 4));
}

TEST(Syntax, IndexedBranches) {
  const CheckedModule module(kernelAround(R"(
    rem.u32 r0, tid, 3; mov.b32 r1, 0;
    targets: .branchtargets one, two, end;
    brx.idx r0, targets;
  one: add.u32 r1, r1, 1;
  two: add.u32 r1, r1, 10;
  end: st.global.b32 [own], r1;)"));
  EXPECT_THAT(runBlock(module, {4}), ElementsAre(11, 10, 0, 11));
}

TEST(Syntax, ABadKernelDoesNotSpoilItsModule) {
  const harness::Module module(
      kernelAround("st.global.b32 [own], 5;") +
      ".entry bad() { wgmma.fence.sync.aligned; } .entry worse() { 1 2 3 }");
  const Buffer<uint32_t> out(1);
  EXPECT_THROW(module.run("bad", {1}, {1}), harness::CudaError);
  EXPECT_THROW(module.run("worse", {1}, {1}), harness::CudaError);
  module.run("k", {1}, {1}, out, out);
  EXPECT_THAT(out.read(), ElementsAre(5));
}

TEST(Syntax, UnifiedVariablesAreReadAsOthersAre) {
  // ptxas takes these only with --compile-only.
  const harness::Module module(
      ".version 9.0 .target sm_90 .address_size 64\n"
      ".global .attribute(.unified(19, 95)) .b32 word = 7;" +
      kernelAround("ld.global.u32 r0, [word].unified; st.u32 [own], r0;"));
  const Buffer<uint32_t> out(1);
  module.run("k", {1}, {1}, out, out);
  EXPECT_EQ(out.read()[0], 7);
}

}  // namespace
}  // namespace anywarp::test
