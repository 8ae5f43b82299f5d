// The device's matrix cores against the CPU's portable expansion. All sums are exact.
#include <gmock/gmock.h>

#include "gpu/gpu_under_test.h"
#include "gpu/small_kernels.h"
#include "support/bytes.h"
#include "vulkan/test_device.h"

namespace anywarp::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

/// Whether the cores read any factor from the program's shared memory.
bool readsRowsInPlace(const TestKernel& kernel, const vulkan::Traits& traits) {
  const vulkan::CompileOptions options{traits, {kernel.block.x, 1, 1}};
  testing::internal::CaptureStderr();
  compileFor({"vulkan", encode(options)}, kernel, {.dump = "tile-matrix-products"});
  return testing::internal::GetCapturedStderr().find("\"(ptr addrspace(3) ") != std::string::npos;
}

class MatrixCores : public testing::Test {
 protected:
  void SetUp() override {
    if (!shouldHaveMatrixCores()) {
      GTEST_SKIP() << "this device has no matrix cores";
    }
  }

  void expectSameAsCpu(const TestKernel& kernel) const {
    EXPECT_TRUE(usesCores(kernel, traits));
    EXPECT_EQ(differenceOf(runKernel(kernel, {}), runOnVulkan(kernel, traits)), "");
  }

  vulkan::Traits traits = deviceTraits();
};

TEST_F(MatrixCores, RowsAreReadTransposedOrInAnyOrder) {
  for (const char* rows : {kEvenRows, "xor.b32 %r1, %lane, 5; mad.lo.u32 %r1, %r1, 16, %rows;"}) {
    const TestKernel kernel = matrixKernel(std::string(rows) + R"(
      ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%a0, %a2, %a1, %a3}, [%r1];
      ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%b0, %b2, %b1, %b3}, [%r1+32];
      st.shared.u32 [%r1], %a7; mov.b32 %s0, %b1;)" +
                                               kPairOfProducts,
                                           32);
    EXPECT_EQ(readsRowsInPlace(kernel, traits), rows == kEvenRows);
    expectSameAsCpu(kernel);
  }
}

TEST_F(MatrixCores, SwizzledRowsReachTheirPlacesInAnyOrderOfRegisters) {
  expectSameAsCpu(matrixKernel(std::string(R"(
    xor.b32 %r1, %lane, 21; mad.lo.u32 %r1, %r1, 16, %rows;
    ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%a3, %a0, %a2, %a1}, [%r1];
    ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%b1, %b2, %b3, %b0}, [%r1+512];
    bar.warp.sync -1; st.shared.u32 [%r1], %a7;)") +
                                   kPairOfProducts,
                               64));
}

TEST_F(MatrixCores, RowsAreReadFromSharedMemoryThatHasSpilled) {
  TestKernel kernel = matrixKernel(
      std::string(kEvenRows) +
          "ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%b0, %b1, %b2, %b3}, [%r1];" + kPairOfProducts,
      64);
  kernel.dynamicSharedBytes = 200 << 10;
  EXPECT_TRUE(readsRowsInPlace(kernel, traits));
  expectSameAsCpu(kernel);
}

TEST_F(MatrixCores, AMisalignedRowFailsItsKernel) {
  const TestKernel kernel = matrixKernel(std::string(kEvenRows) + R"(
    mad.lo.u32 %r1, %number, 4, %r1;
    ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%a0, %a1, %a2, %a3}, [%r1];)" +
                                             kPairOfProducts,
                                         32);
  EXPECT_THAT([&] { runOnVulkan(kernel); }, ThrowsMessage<Error>(HasSubstr("misaligned")));
}

/// The first product leaves infinities where the second has its padding.
TEST_F(MatrixCores, PaddingReachesNoSum) {
  for (gpu::MatrixUnit& unit : traits.matrixUnits) {
    unit.granule = 16;
  }
  expectSameAsCpu(matrixKernel(std::string(R"(
    mov.b32 %r0, 0x7c007c00; mov.b32 %r1, 0x3c003c00;
    mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16
      {%s0, %s1}, {%r0, %r0, %r0, %r0}, {%r1, %r1}, {%r0, %r0};)") +
                                   kOneProduct,
                               32));
}

TEST_F(MatrixCores, SumsOfHalvesNeedNoUnitOfTheirOwn) {
  const TestKernel kernel = matrixKernel(R"(
    mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%s0, %s1}, {%a0, %a1}, {%b0}, {%b2, %b3};
    mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%s0, %s1}, {%a2, %a3}, {%b1}, {%s0, %s1};)",
                                         32);
  expectSameAsCpu(kernel);
  std::erase_if(traits.matrixUnits,
                [](const gpu::MatrixUnit& unit) { return unit.sum == gpu::MatrixElement::F16; });
  expectSameAsCpu(kernel);
}

TEST(MatrixExpansion, ServesADeviceWithoutCores) {
  vulkan::Traits traits = deviceTraits();
  traits.matrixUnits.clear();
  const TestKernel kernel = matrixKernel(kOneProduct, 32);
  EXPECT_FALSE(usesCores(kernel, traits));
  EXPECT_EQ(differenceOf(runKernel(kernel, {}), runOnVulkan(kernel, traits)), "");
}

TEST(MatrixExpansion, ManyProductsAreLoopsOnLavapipeAlone) {
  // Those that are never reached count too, and cost the driver no time.
  std::string products = std::string(kPairOfProducts) + "setp.lt.u32 %p, %lane, 0; @!%p bra end;";
  for (int count = 0; count < 64; ++count) {
    products += kPairOfProducts;
  }
  const TestKernel kernel = matrixKernel(R"(
    setp.eq.u32 %p, %warp, 1; @%p bra end;
    mma.sync.aligned.m16n8k32.row.col.s32.s8.u8.s32.satfinite
      {%s0, %s1, %s2, %s3}, {%a0, %a1, %a2, %a3}, {%b0, %b1}, {%b4, 0x7fffffff, %b6, 0};
    mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32
      {%s4, %s5, %s6, %s7}, {%a4, %a5, %a6, %a7}, {%b4, %b5}, {0.0, 0.0, 0.0, 0.0};
    cvt.rzi.s32.f32 %s4, %s4; cvt.rzi.s32.f32 %s5, %s5;
    cvt.rzi.s32.f32 %s6, %s6; cvt.rzi.s32.f32 %s7, %s7;)" +
                                             products,
                                         96);
  vulkan::Traits traits = deviceTraits();
  EXPECT_EQ(differenceOf(runKernel(kernel, {}), runOnVulkan(kernel, traits)), "");
  traits.matrixUnits = {
      {8, 8, 8, gpu::MatrixElement::F16, gpu::MatrixElement::F16, gpu::MatrixElement::F32}};
  traits.subgroupSize = 8;
  for (const bool lavapipe : {false, true}) {
    traits.lavapipe = lavapipe;
    EXPECT_NE(usesCores(kernel, traits), lavapipe);
  }
}

/// With subgroups of 4 lavapipe offers matrices that are wrong, and the self-test must find that.
TEST(MatrixExpansion, OrTheCoresGiveTheRightProduct) {
  const TestKernel kernel = matrixKernel(kOneProduct, 32);
  EXPECT_EQ(differenceOf(runKernel(kernel, {}), runOnVulkan(kernel)), "");
}

}  // namespace
}  // namespace anywarp::test
