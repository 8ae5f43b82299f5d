#include <cuda.h>
#include <gmock/gmock.h>
#include <nvml.h>

#include <array>
#include <cstdlib>

namespace {

// One test, because it starts from a process in which nothing is initialized.
TEST(Nvml, SeesEveryDeviceAndLeavesCudaUninitialized) {
  setenv("CUDA_VISIBLE_DEVICES", "1", 1);
  unsigned count = 0;
  EXPECT_EQ(nvmlDeviceGetCount(&count), NVML_ERROR_UNINITIALIZED);
  ASSERT_EQ(nvmlInit(), NVML_SUCCESS);
  EXPECT_EQ(nvmlDeviceGetCount(&count), NVML_SUCCESS);
  EXPECT_EQ(count, 2);
  int visible = 0;
  EXPECT_EQ(cuDeviceGetCount(&visible), CUDA_ERROR_NOT_INITIALIZED);

  ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
  EXPECT_EQ(cuDeviceGetCount(&visible), CUDA_SUCCESS);
  EXPECT_EQ(visible, 1);
  std::array<char, 96> text{};
  EXPECT_EQ(cuDeviceGetPCIBusId(text.data(), text.size(), 0), CUDA_SUCCESS);
  nvmlDevice_t device = nullptr;
  ASSERT_EQ(nvmlDeviceGetHandleByPciBusId(text.data(), &device), NVML_SUCCESS);
  unsigned index = 0;
  EXPECT_EQ(nvmlDeviceGetIndex(device, &index), NVML_SUCCESS);
  EXPECT_EQ(index, 1);

  EXPECT_EQ(nvmlDeviceGetUUID(device, text.data(), 8), NVML_ERROR_INSUFFICIENT_SIZE);
  EXPECT_EQ(nvmlDeviceGetUUID(device, text.data(), text.size()), NVML_SUCCESS);
  EXPECT_THAT(text.data(), testing::MatchesRegex("GPU-.{8}-.{4}-.{4}-.{4}-.{12}"));
  nvmlDevice_t again = nullptr;
  EXPECT_EQ(nvmlDeviceGetHandleByUUID(text.data(), &again), NVML_SUCCESS);
  EXPECT_EQ(again, device);

  nvmlMemory_t memory{};
  EXPECT_EQ(nvmlDeviceGetMemoryInfo(device, &memory), NVML_SUCCESS);
  EXPECT_GT(memory.free, 0);
  EXPECT_EQ(nvmlDeviceGetHandleByIndex(2, &device), NVML_ERROR_INVALID_ARGUMENT);
  EXPECT_EQ(nvmlShutdown(), NVML_SUCCESS);
}

}  // namespace
