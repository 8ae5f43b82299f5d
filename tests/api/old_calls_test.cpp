// The driver's deprecated calls, which PyCUDA and old programs still make.
#include "api/driver_fixture.h"

#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"

namespace harness {
namespace {

using OldCalls = DriverTest;
using testing::ElementsAre;

constexpr const char* kShapeKernel = R"(
.visible .entry shape(.param .u32 number, .param .f32 real, .param .u64 output) {
  .reg .u64 %a;
  .reg .b32 %x;
  ld.param.u64 %a, [output];
  ld.param.b32 %x, [number];       st.b32 [%a], %x;
  ld.param.b32 %x, [real];         st.b32 [%a + 4], %x;
  mov.u32 %x, %ntid.x;             st.b32 [%a + 8], %x;
  mov.u32 %x, %ntid.z;             st.b32 [%a + 12], %x;
  mov.u32 %x, %nctaid.x;           st.b32 [%a + 16], %x;
  mov.u32 %x, %nctaid.y;           st.b32 [%a + 20], %x;
  mov.u32 %x, %dynamic_smem_size;  st.b32 [%a + 24], %x;
  ret;
})";

TEST_F(OldCalls, ALaunchTakesWhatWasSetOnItsFunction) {
  const Module module(kShapeKernel);
  CUfunction function = module.function("shape");
  const Buffer<unsigned> output(7);
  CUdeviceptr address = output.address();
  check(cuFuncSetBlockShape(function, 3, 1, 2));
  check(cuFuncSetSharedSize(function, 128));
  check(cuParamSetv(function, 8, &address, sizeof address));
  check(cuParamSetSize(function, 16));
  check(cuParamSetf(function, 4, 1.0F));
  check(cuParamSeti(function, 0, 42));
  check(cuLaunchGrid(function, 4, 5));
  EXPECT_THAT(output.read(), ElementsAre(42, 0x3F800000, 3, 2, 4, 5, 128));
  check(cuLaunch(function));
  EXPECT_THAT(output.read(), ElementsAre(42, 0x3F800000, 3, 2, 1, 1, 128));
}

TEST_F(OldCalls, ALaunchInAStreamKeepsItsOwnParameters) {
  CUfunction function = kernels.function("step");
  CUdeviceptr address = word.address();
  CUstream stream = newStream();
  block(stream);
  check(cuFuncSetBlockShape(function, 1, 1, 1));
  check(cuParamSetSize(function, 12));
  check(cuParamSetv(function, 0, &address, sizeof address));
  for (const unsigned digit : {1, 2, 3}) {
    check(cuParamSeti(function, 8, digit));
    check(cuLaunchGridAsync(function, 1, 1, stream));
  }
  EXPECT_THAT(word.read(), ElementsAre(0));
  gate.open();
  EXPECT_EQ(digits(), 123);
}

TEST_F(OldCalls, RefuseBadShapesAndParameters) {
  CUfunction function = kernels.function("step");
  for (const CUresult result :
       {cuFuncSetBlockShape(function, 0, 1, 1), cuFuncSetBlockShape(function, -1, -1, 1),
        cuFuncSetBlockShape(function, 64, 32, 1), cuFuncSetSharedSize(function, 1 << 30),
        cuParamSeti(function, -4, 0), cuParamSeti(function, INT32_MAX, 0),
        cuParamSetv(function, 0, nullptr, 4), cuParamSetSize(function, 1 << 20),
        cuLaunchGrid(function, 0, 1)}) {
    EXPECT_EQ(result, CUDA_ERROR_INVALID_VALUE);
  }
  check(cuParamSetSize(function, 8));
  EXPECT_THAT(messagesOf([&] { EXPECT_EQ(cuLaunch(function), CUDA_ERROR_INVALID_VALUE); }),
              testing::HasSubstr("takes 12 bytes of parameters"));
  EXPECT_EQ(cuFuncSetBlockShape(nullptr, 1, 1, 1), CUDA_ERROR_INVALID_HANDLE);
}

TEST_F(OldCalls, AContextEndsWithItsLastUser) {
  CUcontext made = nullptr;
  CUcontext attached = nullptr;
  check(cuCtxCreate(&made, nullptr, 0, 0));
  EXPECT_EQ(cuCtxAttach(&attached, 1), CUDA_ERROR_INVALID_VALUE);
  check(cuCtxAttach(&attached, 0));
  EXPECT_EQ(attached, made);
  EXPECT_EQ(cuCtxDetach(context.handle()), CUDA_ERROR_INVALID_CONTEXT);  // it is not current

  CUstream stream = newStream();
  check(cuCtxDetach(made));
  EXPECT_EQ(cuStreamQuery(stream), CUDA_SUCCESS);
  check(cuCtxDetach(made));
  EXPECT_EQ(cuStreamQuery(stream), CUDA_ERROR_INVALID_HANDLE);
  check(cuCtxGetCurrent(&attached));
  EXPECT_EQ(attached, context.handle());
}

TEST_F(OldCalls, DetachingThePrimaryContextReleasesAndPopsIt) {
  CUcontext primary = nullptr;
  check(cuDevicePrimaryCtxRetain(&primary, 0));
  check(cuCtxPushCurrent(primary));
  check(cuCtxDetach(primary));
  CUcontext current = nullptr;
  check(cuCtxGetCurrent(&current));
  EXPECT_EQ(current, context.handle());
  EXPECT_EQ(cuDevicePrimaryCtxRelease(0), CUDA_ERROR_INVALID_CONTEXT);
}

TEST_F(OldCalls, PropertiesAgreeWithAttributes) {
  CUdevprop properties{};
  check(cuDeviceGetProperties(&properties, 0));
  for (const auto& [member, attribute] : {
           std::pair{properties.maxThreadsDim[2], CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z},
           std::pair{properties.maxGridSize[0], CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X},
           std::pair{properties.SIMDWidth, CU_DEVICE_ATTRIBUTE_WARP_SIZE},
           std::pair{properties.textureAlign, CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT},
       }) {
    int value = 0;
    check(cuDeviceGetAttribute(&value, attribute, 0));
    EXPECT_EQ(member, value);
  }
}

TEST_F(OldCalls, AnAttributesValueMayHaveTheSizeThatItHadInCuda11) {
  CUstreamAttrValue value{};
  std::ranges::fill(value.pad, 7);
  check(cuStreamGetAttribute(newStream(), CU_STREAM_ATTRIBUTE_ACCESS_POLICY_WINDOW, &value));
  EXPECT_EQ(value.accessPolicyWindow.num_bytes, 0);
  EXPECT_EQ(value.pad[sizeof(CUaccessPolicyWindow)], 7);
}

}  // namespace
}  // namespace harness

#pragma clang diagnostic pop
