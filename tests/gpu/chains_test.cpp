// Matrix products that follow each other on a GPU's cores, against the CPU. All sums are exact.
#include <gtest/gtest.h>

#include "gpu/gpu_under_test.h"
#include "gpu/small_kernels.h"

namespace anywarp::test {
namespace {

class MatrixChains : public testing::Test {
 protected:
  void SetUp() override {
    if (!shouldHaveMatrixCores()) {
      GTEST_SKIP() << "this device has no matrix cores";
    }
  }

  static void expectSameAsCpu(const TestKernel& kernel) {
    EXPECT_TRUE(usesMatrixCores(kernel));
    EXPECT_EQ(differenceOf(runKernel(kernel, {}), runOnGpu(kernel)), "");
  }
};

TEST_F(MatrixChains, SumsGoRoundALoopThatWarpsLeaveAtDifferentTimes) {
  expectSameAsCpu(matrixKernel(std::string(kEvenRows) + R"(
    add.u32 %r3, %warp, %block; setp.eq.u32 %p, %r3, 0; @%p bra end;
    again: ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%a0, %a1, %a2, %a3}, [%r1];)" +
                                   kPairOfProducts + R"(
    add.u32 %r1, %r1, 16; sub.u32 %r3, %r3, 1; setp.ne.u32 %p, %r3, 0; @%p bra again;)",
                               96));
}

TEST_F(MatrixChains, LanesThatChangeTheirOwnSumsBreakTheChain) {
  expectSameAsCpu(matrixKernel(std::string("mov.u32 %r3, %number; again:") + kOneProduct + R"(
    setp.gt.u32 %p, %lane, %r3; @%p bra keep;
    st.volatile.u32 [%own], %f0; mov.b64 {%f0, %f1}, 0; mov.b64 {%f2, %f3}, 0;
    keep: sub.u32 %r3, %r3, 1; setp.ne.u32 %p, %r3, 0; @%p bra again;)",
                               32));
}

TEST_F(MatrixChains, SumsComeFromEitherArmOfABranchAndAreReadOnTheWay) {
  expectSameAsCpu(matrixKernel(std::string("setp.eq.u32 %p, %warp, 0; @%p bra other;") +
                                   kOneProduct + R"(
    bra both;
    other: mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32
      {%f0, %f1, %f2, %f3}, {%a4, %a5}, {%b4}, {1.0, 2.0, 3.0, 4.0};
    both: mov.b32 %s0, %f1;)" + kOneProduct,
                               64));
}

TEST_F(MatrixChains, BytesWithAndWithoutSignsWrapOrSaturate) {
  expectSameAsCpu(matrixKernel(std::string(kEvenRows) + R"(
    ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%a0, %a1, %a2, %a3}, [%r1];
    mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32
      {%s0, %s1, %s2, %s3}, {%a0, %a1, %a2, %a3}, {%b0, %b1}, {%b4, 0x7fffffff, %b6, 0x80000000};
    mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32.satfinite
      {%s4, %s5}, {%a4}, {%b2}, {0x7ffc0000, %a5};)",
                               32, /*ofHalves=*/false));
}

TEST_F(MatrixChains, WarpsHandTheirSumsOnAtANamedBarrier) {
  expectSameAsCpu(matrixKernel(std::string(R"(
    mov.u32 %r3, %number; mov.u32 %r0, memory; mad.lo.u32 %r0, %lane, 4, %r0; bar.sync 0;
    setp.eq.u32 %p, %warp, 0; @%p bra consume;
    produce: xor.b32 %b0, %b0, 0x8000; st.shared.u32 [%r0], %b0; bar.arrive 1, 64; bar.sync 2, 64;
    sub.u32 %r3, %r3, 1; setp.ne.u32 %p, %r3, 0; @%p bra produce; bra end;
    consume: bar.sync 1, 64; ld.shared.u32 %b0, [%r0]; bar.arrive 2, 64;)") +
                                   kOneProduct +
                                   "sub.u32 %r3, %r3, 1; setp.ne.u32 %p, %r3, 0; @%p bra consume;",
                               64));
}

}  // namespace
}  // namespace anywarp::test
