#include "api/driver_fixture.h"

namespace harness {
namespace {

using Launch = DriverTest;
using testing::Each;
using testing::HasSubstr;

int attributeOf(CUfunction function, CUfunction_attribute attribute) {
  int value = 0;
  check(cuFuncGetAttribute(&value, attribute, function));
  return value;
}

TEST_F(Launch, RefusesBadShapesAndCarriesOn) {
  for (const Shape& shape :
       {Shape{.grid = {0}}, Shape{.grid = {1U << 31}}, Shape{.grid = {1, 65536}},
        Shape{.block = {1, 0}}, Shape{.block = {1025}}, Shape{.block = {1, 1, 65}},
        Shape{.block = {33, 32}}, Shape{.sharedBytes = 1 << 30}}) {
    const std::string messages =
        messagesOf([&] { EXPECT_EQ(kernels.launch("nothing", shape), CUDA_ERROR_INVALID_VALUE); });
    EXPECT_THAT(messages, HasSubstr("kernel nothing was not launched"));
  }
  EXPECT_EQ(kernels.launch("add", {.block = {257}}, 1, word), CUDA_ERROR_INVALID_VALUE);
  kernels.run("nothing", {}, {1024});
}

TEST_F(Launch, OneKernelTakesManyShapes) {
  const Buffer<unsigned> words(240);
  unsigned launches = 0;
  for (unsigned threads = 1; threads <= 240; ++threads) {
    if (240 % threads == 0) {
      kernels.run("add", {240 / threads}, {threads}, 1, words);
      ++launches;
    }
  }
  EXPECT_THAT(words.read(), Each(launches));
}

TEST_F(Launch, TakesItsArgumentsPacked) {
  struct {
    unsigned amount;
    CUdeviceptr words;
  } packed{5, word.address()};
  size_t bytes = sizeof packed;
  std::array<void*, 5> extra{CU_LAUNCH_PARAM_BUFFER_POINTER, &packed, CU_LAUNCH_PARAM_BUFFER_SIZE,
                             &bytes, CU_LAUNCH_PARAM_END};
  const auto launch = [&](void** with) {
    return cuLaunchKernel(kernels.function("add"), 1, 1, 1, 1, 1, 1, 0, nullptr, nullptr, with);
  };
  check(launch(extra.data()));
  EXPECT_EQ(digits(), 5);
  bytes = 8;
  EXPECT_NE(launch(extra.data()), CUDA_SUCCESS);
  EXPECT_EQ(launch(nullptr), CUDA_ERROR_INVALID_VALUE);
}

TEST_F(Launch, LargeSharedMemoryMustBeAskedFor) {
  CUfunction tile = kernels.function("tile");
  EXPECT_EQ(attributeOf(tile, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES), 1024);
  EXPECT_EQ(attributeOf(tile, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES), 47 << 10);
  EXPECT_EQ(kernels.launch("tile", {.sharedBytes = 48 << 10}, word), CUDA_ERROR_INVALID_VALUE);
  check(cuFuncSetAttribute(tile, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, 64 << 10));
  EXPECT_EQ(kernels.launch("tile", {.sharedBytes = 64 << 10}, word), CUDA_SUCCESS);
}

TEST_F(Launch, AttributesComeFromThePtx) {
  CUfunction add = kernels.function("add");
  EXPECT_EQ(attributeOf(add, CU_FUNC_ATTRIBUTE_PTX_VERSION), 75);
  EXPECT_EQ(attributeOf(add, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK), 256);
  size_t offset = 0;
  size_t bytes = 0;
  check(cuFuncGetParamInfo(add, 1, &offset, &bytes));
  EXPECT_EQ(offset, 8);
  EXPECT_EQ(bytes, 8);
  int grid = 0;
  int threads = 0;
  check(cuOccupancyMaxPotentialBlockSize(&grid, &threads, add, nullptr, 0, 0));
  EXPECT_EQ(threads, 256);
  EXPECT_GT(grid, 0);
}

TEST_F(Launch, ACooperativeGridMayBeAsLargeAsOccupancySays) {
  int perMultiprocessor = 0;
  int multiprocessors = 0;
  check(cuOccupancyMaxActiveBlocksPerMultiprocessor(&perMultiprocessor, kernels.function("nothing"),
                                                    512, 0));
  check(cuDeviceGetAttribute(&multiprocessors, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, 0));
  Shape shape{.grid = {static_cast<unsigned>(perMultiprocessor * multiprocessors)},
              .block = {512},
              .cooperative = true};
  EXPECT_EQ(kernels.launch("nothing", shape), CUDA_SUCCESS);
  ++shape.grid.x;
  EXPECT_EQ(kernels.launch("nothing", shape), CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE);
}

}  // namespace
}  // namespace harness
