// What the warp engine's code looks like, where speed depends on it.
#include <gmock/gmock.h>

#include "engines/kernel_runner.h"

namespace anywarp::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string assemblyOf(const std::string& body, const char* processor, Dim3 block = {256}) {
  const TestKernel kernel{
      .ptx = kernelOpening() +
             ".reg .b32 %r<8>; .reg .f32 %f<8>; .reg .b64 %d<4>; .reg .pred %p;\n" + body +
             "\nend: ret;\n}\n",
      .block = block};
  testing::internal::CaptureStderr();
  compileKernel(kernel, {.engine = EngineChoice::Warp, .processor = processor, .dump = "assembly"});
  return testing::internal::GetCapturedStderr();
}

const auto kNoGather = AllOf(Not(HasSubstr("gather")), Not(HasSubstr("scatter")));

constexpr const char* kSaxpy = R"(
  setp.ge.s32 %p, %global, %number;
  @%p bra end;
  mad.wide.s32 %d0, %global, 4, %in;
  mad.wide.s32 %d1, %global, 4, %out;
  ld.global.f32 %f0, [%d0];
  ld.global.f32 %f1, [%d1];
  fma.rn.f32 %f1, %f0, 0f40400000, %f1;
  st.global.f32 [%d1], %f1;)";

TEST(MachineCode, SaxpyLoadsWholeVectors) {
  EXPECT_THAT(assemblyOf(kSaxpy, "x86-64-v4"),
              AllOf(ContainsRegex("vmovups\t[^\n]*\\), %zmm"), kNoGather));
  EXPECT_THAT(assemblyOf(kSaxpy, "x86-64-v3"),
              AllOf(ContainsRegex("v(mask)?mov(u)?ps\t[^\n]*\\), %ymm"), kNoGather));
}

TEST(MachineCode, ManyMatrixProductsShareOneFunction) {
  std::string body =
      "mad.wide.u32 %d0, %global, 32, %in; ld.global.v4.b32 {%r0, %r1, %r2, %r3}, [%d0];"
      "ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%d0+16];";
  for (int product = 0; product < 80; ++product) {
    body +=
        "mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%f0, %f1, %f2, %f3}, "
        "{%r0, %r1, %r2, %r3}, {%r1, %r3}, {%f0, %f1, %f2, %f3};";
  }
  body += "st.global.v4.f32 [%d0], {%f0, %f1, %f2, %f3};";
  for (const char* processor : {"x86-64-v4", "x86-64-v3"}) {
    EXPECT_THAT(assemblyOf(body, processor), ContainsRegex("callq\t[^\n]*m16n8k16"));
  }
}

TEST(MachineCode, VectorAccessesAreWholeVectorsAndPermutes) {
  const std::string assembly = assemblyOf(R"(
    mad.wide.s32 %d0, %global, 16, %in;
    mad.wide.s32 %d1, %global, 8, %out;
    ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%d0];
    mul.f32 %f0, %f0, %f1;
    add.f32 %f2, %f2, %f3;
    st.global.v2.f32 [%d1], {%f0, %f2};)",
                                          "x86-64-v4");
  EXPECT_THAT(assembly, AllOf(HasSubstr("vperm"), kNoGather));
}

TEST(MachineCode, ScatteredStructsMoveWhole) {
  const std::string assembly = assemblyOf(R"(
    mad.wide.s32 %d0, %global, 4, %in;
    ld.global.u32 %r0, [%d0];
    mad.wide.u32 %d0, %r0, 16, %in;
    mad.wide.u32 %d1, %r0, 16, %out;
    ld.global.v4.f32 {%f0, %f1, %f2, %f3}, [%d0];
    add.f32 %f0, %f0, %f1;
    st.global.v4.f32 [%d1], {%f3, %f2, %f1, %f0};)",
                                          "x86-64-v4");
  EXPECT_THAT(assembly, kNoGather);
}

TEST(MachineCode, TableLookUpHasNarrowIndices) {
  const std::string assembly = assemblyOf(R"(
    mad.wide.s32 %d0, %global, 4, %in;
    ld.global.u32 %r0, [%d0];
    mad.wide.s32 %d0, %r0, 4, %in;
    ld.global.f32 %f0, [%d0];
    mad.wide.s32 %d1, %global, 4, %out;
    st.global.f32 [%d1], %f0;)",
                                          "x86-64-v4");
  EXPECT_THAT(assembly, AllOf(ContainsRegex("gatherd"), Not(ContainsRegex("gatherq"))));
}

TEST(MachineCode, ADivergentLoopRunsWithoutMasksWhileItCan) {
  const std::string assembly = assemblyOf(R"(
    mov.u32 %r0, %x; mov.f32 %f0, 0.0;
    again: mad.wide.u32 %d0, %r0, 4, %in; ld.global.f32 %f1, [%d0]; add.f32 %f0, %f0, %f1;
    add.u32 %r0, %r0, 256; setp.lt.u32 %p, %r0, %number; @%p bra again;
    mad.wide.s32 %d1, %global, 4, %out;
    st.global.f32 [%d1], %f0;)",
                                          "x86-64-v3");
  EXPECT_THAT(assembly, ContainsRegex("vaddps\t96\\([^\n]*,4\\)"));
}

TEST(MachineCode, ALoopThatLoadsItsBoundAgainDoesNotPoll) {
  const std::string assembly = assemblyOf(R"(
    mad.wide.u32 %d0, %global, 4, %in; ld.global.u32 %r0, [%d0];
    again: mad.wide.u32 %d1, %r0, 4, %out; red.global.add.u32 [%d1], 1; add.u32 %r0, %r0, 1;
    ld.global.u32 %r1, [%d0+4]; setp.lt.u32 %p, %r0, %r1; @%p bra again;
    st.global.u32 [%d0], %r0;)",
                                          "x86-64-v3");
  EXPECT_THAT(assembly, Not(HasSubstr("anywarp.resume")));
}

TEST(MachineCode, Avx2BlendsWhatSomeLanesStoreToSharedMemory) {
  const std::string assembly = assemblyOf(R"(
    .shared .align 4 .b32 words[256];
    mad.wide.u32 %d0, %global, 4, %in; ld.global.u32 %r0, [%d0]; setp.lt.u32 %p, %r0, %number;
    mov.u32 %r1, words; mad.lo.u32 %r1, %thread, 4, %r1; @%p st.shared.u32 [%r1], %r0;)",
                                          "x86-64-v3");
  EXPECT_THAT(assembly, AllOf(HasSubstr("vblendv"), Not(HasSubstr("maskmov"))));
}

TEST(MachineCode, RowsOfSixteenLanesAreContiguous) {
  const std::string assembly = assemblyOf(R"(
    and.b32 %r0, %number, 0xffff;
    mad.lo.s32 %r0, %y, %r0, %x;
    mad.wide.s32 %d0, %r0, 4, %in;
    mad.wide.s32 %d1, %r0, 4, %out;
    ld.global.f32 %f0, [%d0];
    st.global.f32 [%d1], %f0;)",
                                          "x86-64-v4", {16, 16});
  EXPECT_THAT(assembly, AllOf(HasSubstr("%zmm"), kNoGather));
}

TEST(MachineCode, LocalArrayWithAUniformIndexIsContiguous) {
  const std::string assembly = assemblyOf(R"(
    .local .align 4 .b8 array[64];
    mov.u64 %d0, array;
    mad.wide.u32 %d1, %number, 4, %d0;
    st.local.u32 [%d1], %x;
    mad.wide.u32 %d1, %block, 4, %d0;
    ld.local.u32 %r0, [%d1];
    mad.wide.s32 %d1, %global, 4, %out;
    st.global.u32 [%d1], %r0;)",
                                          "x86-64-v4");
  EXPECT_THAT(assembly, kNoGather);
}

}  // namespace
}  // namespace anywarp::test
