#include <cuda.h>
#include <gmock/gmock.h>
#include <nvml.h>
#include <sched.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <cstdlib>
#include <optional>
#include <thread>

namespace {

// The first, because it starts from a process in which nothing is initialized.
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

/// Other tests may be using the devices too, so these look at their own process alone.
class Monitor : public testing::Test {
 public:
  void SetUp() override {
    ASSERT_EQ(nvmlInit(), NVML_SUCCESS);
    ASSERT_EQ(cuInit(0), CUDA_SUCCESS);
    nvmlUUID_t uuid{.version = nvmlUUID_v1, .type = NVML_UUID_TYPE_BINARY};
    ASSERT_EQ(cuDeviceGetUuid(reinterpret_cast<CUuuid*>(&uuid.value), 0), CUDA_SUCCESS);
    ASSERT_EQ(nvmlDeviceGetHandleByUUIDV(&uuid, &device), NVML_SUCCESS);
    ASSERT_EQ(cuCtxCreate(&context, 0, 0), CUDA_SUCCESS);
  }

  void TearDown() override {
    cuCtxDestroy(context);
    nvmlShutdown();
  }

  template <typename T>
  static std::optional<T> ownOf(const std::vector<T>& all, unsigned count) {
    const auto own = std::ranges::find(all.begin(), all.begin() + count, getpid(), &T::pid);
    return own != all.begin() + count ? std::optional(*own) : std::nullopt;
  }

  std::optional<uint64_t> ownMemory() const {
    std::vector<nvmlProcessInfo_t> all(4096);
    unsigned count = all.size();
    EXPECT_EQ(nvmlDeviceGetComputeRunningProcesses(device, &count, all.data()), NVML_SUCCESS);
    const auto own = ownOf(all, count);
    return own ? std::optional(own->usedGpuMemory) : std::nullopt;
  }

  std::optional<nvmlProcessUtilizationSample_t> ownSample() const {
    std::vector<nvmlProcessUtilizationSample_t> all(4096);
    unsigned count = all.size();
    const nvmlReturn_t result = nvmlDeviceGetProcessUtilization(device, all.data(), &count, 0);
    return ownOf(all, result == NVML_SUCCESS ? count : 0);
  }

  nvmlDevice_t device = nullptr;
  CUcontext context = nullptr;
};

TEST_F(Monitor, SeesAProcesssOwnMemoryWhileItHasAContext) {
  EXPECT_EQ(ownMemory(), 0);
  unsigned count = 0;
  EXPECT_EQ(nvmlDeviceGetComputeRunningProcesses(device, &count, nullptr),
            NVML_ERROR_INSUFFICIENT_SIZE);
  EXPECT_GT(count, 0);

  CUdeviceptr address = 0;
  void* pinned = nullptr;
  CUmemGenericAllocationHandle object = 0;
  const CUmemAllocationProp onDevice{.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                     .location = {CU_MEM_LOCATION_TYPE_DEVICE, 0}};
  ASSERT_EQ(cuMemAlloc(&address, 6 << 20), CUDA_SUCCESS);
  ASSERT_EQ(cuMemAllocHost(&pinned, 1 << 20), CUDA_SUCCESS);
  ASSERT_EQ(cuMemCreate(&object, 4 << 20, &onDevice, 0), CUDA_SUCCESS);
  EXPECT_EQ(ownMemory(), 10 << 20);
  cuMemRelease(object);
  EXPECT_EQ(ownMemory(), 6 << 20);
  cuCtxDestroy(context);
  EXPECT_EQ(ownMemory(), std::nullopt);
}

TEST_F(Monitor, SeesWorkThatHasEndedUntilASecondHasPassed) {
  using namespace std::chrono_literals;
  CUdeviceptr address = 0;
  ASSERT_EQ(cuMemAlloc(&address, 16 << 20), CUDA_SUCCESS);
  EXPECT_FALSE(ownSample());
  for (int attempt = 0; attempt < 10'000 && !ownSample(); ++attempt) {
    cuMemsetD8(address, 1, 16 << 20);
    cuCtxSynchronize();
  }
  const auto sample = ownSample();
  ASSERT_TRUE(sample);
  EXPECT_GT(sample->memUtil, 0);
  EXPECT_EQ(sample->smUtil, 0);  // no kernel ran
  std::this_thread::sleep_for(1050ms);
  EXPECT_FALSE(ownSample());
}

TEST_F(Monitor, AgreesWithCudaAndTheSystem) {
  int kilohertz = 0;
  unsigned megahertz = 0;
  cuDeviceGetAttribute(&kilohertz, CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 0);
  EXPECT_EQ(nvmlDeviceGetMaxClockInfo(device, NVML_CLOCK_SM, &megahertz), NVML_SUCCESS);
  EXPECT_EQ(megahertz * 1000, kilohertz);

  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  std::array<unsigned long, 2> mask{0, 7};
  EXPECT_EQ(nvmlDeviceGetCpuAffinity(device, 1, mask.data()), NVML_SUCCESS);
  EXPECT_THAT(mask, testing::ElementsAre(allowed.__bits[0], 7));

  std::array<char, 4096> name{};
  EXPECT_EQ(nvmlSystemGetProcessName(getpid(), name.data(), name.size()), NVML_SUCCESS);
  EXPECT_THAT(name.data(), testing::EndsWith("nvml_test"));
  EXPECT_EQ(nvmlSystemGetProcessName(UINT32_MAX, name.data(), name.size()), NVML_ERROR_NOT_FOUND);
}

TEST_F(Monitor, IsToldQuietlyWhatIsNotThere) {
  testing::internal::CaptureStderr();
  unsigned value = 0;
  EXPECT_EQ(nvmlDeviceGetPowerUsage(device, &value), NVML_ERROR_NOT_SUPPORTED);
  EXPECT_EQ(nvmlDeviceGetClockInfo(device, NVML_CLOCK_MEM, &value), NVML_ERROR_NOT_SUPPORTED);
  nvmlFieldValue_t field{.fieldId = NVML_FI_DEV_NVLINK_LINK_COUNT};
  EXPECT_EQ(nvmlDeviceGetFieldValues(device, 1, &field), NVML_SUCCESS);
  EXPECT_EQ(field.nvmlReturn, NVML_ERROR_NOT_SUPPORTED);
  nvmlGpuP2PStatus_t link = NVML_P2P_STATUS_OK;
  EXPECT_EQ(nvmlDeviceGetP2PStatus(device, device, NVML_P2P_CAPS_INDEX_NVLINK, &link),
            NVML_SUCCESS);
  EXPECT_EQ(link, NVML_P2P_STATUS_NOT_SUPPORTED);
  nvmlGpuFabricInfoV_t fabric{.version = nvmlGpuFabricInfo_v2,
                              .state = NVML_GPU_FABRIC_STATE_COMPLETED};
  EXPECT_EQ(nvmlDeviceGetGpuFabricInfoV(device, &fabric), NVML_SUCCESS);
  EXPECT_EQ(fabric.state, NVML_GPU_FABRIC_STATE_NOT_SUPPORTED);
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "");
}

}  // namespace
