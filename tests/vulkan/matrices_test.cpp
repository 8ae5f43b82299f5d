// The device's matrix cores against the CPU's portable expansion. All sums are exact.
#include <gmock/gmock.h>

#include <random>

#include "support/bytes.h"
#include "vulkan/test_device.h"

namespace anywarp::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

constexpr uint32_t kWordsOfThread = 16;

/// `body` has its thread's words of input in %a0 to %a7 and %b0 to %b7, and leaves its output in
/// %f0 to %f7 and %s0 to %s7, which start at zero. %rows is the warp's own 1 KiB of shared memory.
TestKernel matrixKernel(const std::string& body, uint32_t threads, bool ofHalves = true) {
  TestKernel kernel{.ptx = kernelOpening(".extern .shared .align 16 .b8 memory[];") + R"(
    .reg .b32 %a<8>, %b<8>, %f<8>, %s<8>, %r<4>, %rows, %warp; .reg .b64 %own; .reg .pred %p;
    mad.wide.u32 %own, %global, 64, %in;
    ld.v4.b32 {%a0, %a1, %a2, %a3}, [%own]; ld.v4.b32 {%a4, %a5, %a6, %a7}, [%own+16];
    ld.v4.b32 {%b0, %b1, %b2, %b3}, [%own+32]; ld.v4.b32 {%b4, %b5, %b6, %b7}, [%own+48];
    mad.wide.u32 %own, %global, 64, %out;
    mov.b64 {%f0, %f1}, 0; mov.b64 {%f2, %f3}, 0; mov.b64 {%f4, %f5}, 0; mov.b64 {%f6, %f7}, 0;
    mov.b64 {%s0, %s1}, 0; mov.b64 {%s2, %s3}, 0; mov.b64 {%s4, %s5}, 0; mov.b64 {%s6, %s7}, 0;
    shr.u32 %warp, %thread, 5; mov.u32 %rows, memory; mad.lo.u32 %rows, %warp, 1024, %rows;
    mad.lo.u32 %r0, %lane, 32, %rows;
    st.shared.v4.b32 [%r0], {%a0, %a1, %a2, %a3}; st.shared.v4.b32 [%r0+16], {%b4, %b5, %b6, %b7};
    bar.warp.sync -1;)" + body +
                           R"(
    end: st.v4.b32 [%own], {%f0, %f1, %f2, %f3}; st.v4.b32 [%own+16], {%f4, %f5, %f6, %f7};
    st.v4.b32 [%own+32], {%s0, %s1, %s2, %s3}; st.v4.b32 [%own+48], {%s4, %s5, %s6, %s7}; })",
                    .grid = {2},
                    .block = {threads},
                    .outputWords = size_t{2} * threads * kWordsOfThread,
                    .number = 3,
                    .dynamicSharedBytes = threads * 32};
  // No zeros, as the sign of a sum of them is open.
  constexpr std::array<uint32_t, 4> kHalves{0x3C00, 0x4000, 0x4200, 0xBC00};
  std::mt19937 random(threads);
  for (size_t word = 0; word < kernel.outputWords; ++word) {
    const uint32_t bits = random();
    kernel.input.push_back(ofHalves ? kHalves[bits % 4] | kHalves[bits / 4 % 4] << 16 : bits);
  }
  return kernel;
}

/// Whether the cores read any factor from the program's shared memory.
bool readsRowsInPlace(const TestKernel& kernel, const vulkan::Traits& traits) {
  const vulkan::CompileOptions options{traits, {kernel.block.x, 1, 1}};
  testing::internal::CaptureStderr();
  compileFor({"vulkan", encode(options)}, kernel, {.dump = "tile-matrix-products"});
  return testing::internal::GetCapturedStderr().find("\"(ptr addrspace(3) ") != std::string::npos;
}

bool usesCores(const TestKernel& kernel, const vulkan::Traits& traits) {
  const vulkan::CompileOptions options{traits, {kernel.block.x, 1, 1}};
  const auto program =
      decode<vulkan::Program>(compileFor({"vulkan", encode(options)}, kernel, {}).code);
  return program.resident.spirv.find("SPV_KHR_cooperative_matrix") != std::string::npos;
}

class MatrixCores : public testing::Test {
 protected:
  void SetUp() override {
    // Lavapipe's are only right with subgroups of 8. There, the self-test must not lose them.
    if (traits.matrixUnits.empty() && (traits.hardware || traits.subgroupSize != 8)) {
      GTEST_SKIP() << "this device has no matrix cores";
    }
  }

  void expectSameAsCpu(const TestKernel& kernel) const {
    EXPECT_TRUE(usesCores(kernel, traits));
    EXPECT_EQ(differenceOf(runKernel(kernel, {}), runOnVulkan(kernel, traits)), "");
  }

  vulkan::Traits traits = deviceTraits();
};

/// Two products with one A, which become one.
constexpr const char* kPairOfProducts = R"(
  mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
    {%f0, %f1, %f2, %f3}, {%a0, %a1, %a2, %a3}, {%b0, %b2}, {%f0, %f1, %f2, %f3};
  mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
    {%f4, %f5, %f6, %f7}, {%a0, %a1, %a2, %a3}, {%b1, %b3}, {%f4, %f5, %f6, %f7};)";

constexpr const char* kOneProduct = R"(
  mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32
    {%f0, %f1, %f2, %f3}, {%a0, %a1}, {%b0}, {%f0, %f1, %f2, %f3};)";

/// %r1 is the lane's row of a matrix of 16 by 16 halves.
constexpr const char* kEvenRows = R"(
  and.b32 %r1, %lane, 15; mad.lo.u32 %r1, %r1, 48, %rows; and.b32 %r2, %lane, 16;
  add.u32 %r1, %r1, %r2;)";

TEST_F(MatrixCores, SumsGoRoundALoopThatWarpsLeaveAtDifferentTimes) {
  expectSameAsCpu(matrixKernel(std::string(kEvenRows) + R"(
    add.u32 %r3, %warp, %block; setp.eq.u32 %p, %r3, 0; @%p bra end;
    again: ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%a0, %a1, %a2, %a3}, [%r1];)" +
                                   kPairOfProducts + R"(
    add.u32 %r1, %r1, 16; sub.u32 %r3, %r3, 1; setp.ne.u32 %p, %r3, 0; @%p bra again;)",
                               96));
}

TEST_F(MatrixCores, LanesThatChangeTheirOwnSumsBreakTheChain) {
  expectSameAsCpu(matrixKernel(std::string("mov.u32 %r3, %number; again:") + kOneProduct + R"(
    setp.gt.u32 %p, %lane, %r3; @%p bra keep;
    st.volatile.u32 [%own], %f0; mov.b64 {%f0, %f1}, 0; mov.b64 {%f2, %f3}, 0;
    keep: sub.u32 %r3, %r3, 1; setp.ne.u32 %p, %r3, 0; @%p bra again;)",
                               32));
}

TEST_F(MatrixCores, SumsComeFromEitherArmOfABranchAndAreReadOnTheWay) {
  expectSameAsCpu(matrixKernel(std::string("setp.eq.u32 %p, %warp, 0; @%p bra other;") +
                                   kOneProduct + R"(
    bra both;
    other: mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32
      {%f0, %f1, %f2, %f3}, {%a4, %a5}, {%b4}, {1.0, 2.0, 3.0, 4.0};
    both: mov.b32 %s0, %f1;)" + kOneProduct,
                               64));
}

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

TEST_F(MatrixCores, BytesWithAndWithoutSignsWrapOrSaturate) {
  expectSameAsCpu(matrixKernel(std::string(kEvenRows) + R"(
    ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%a0, %a1, %a2, %a3}, [%r1];
    mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32
      {%s0, %s1, %s2, %s3}, {%a0, %a1, %a2, %a3}, {%b0, %b1}, {%b4, 0x7fffffff, %b6, 0x80000000};
    mma.sync.aligned.m8n8k16.row.col.s32.u8.u8.s32.satfinite
      {%s4, %s5}, {%a4}, {%b2}, {0x7ffc0000, %a5};)",
                               32, /*ofHalves=*/false));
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

TEST_F(MatrixCores, WarpsHandTheirSumsOnAtANamedBarrier) {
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
