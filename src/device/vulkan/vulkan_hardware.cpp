#include "device/vulkan/vulkan_hardware.h"

#include <algorithm>
#include <thread>

#include "device/vulkan/command_buffer.h"
#include "device/vulkan/memory/address_ranges.h"
#include "device/vulkan/memory/chunks.h"
#include "device/vulkan/memory/sparse_run.h"
#include "device/vulkan/shader_kernel.h"
#include "support/bytes.h"

namespace anywarp::vulkan {
namespace {

/// Programs count on 48 KiB. Those that ask how much there is should not be led to spill.
constexpr uint32_t kLeastSharedBytes = 48 << 10;
/// The most that any of NVIDIA's GPUs offers.
constexpr uint32_t kMostSharedBytes = 227 << 10;
/// Vulkan does not tell. Programs size their grids by these, so too many is better than too few.
constexpr uint32_t kUsualMultiprocessors = 32;
constexpr uint32_t kResidentBlocks = 16;

MatrixCores matrixCoresOf(const Traits& traits) {
  using enum gpu::MatrixElement;
  const auto has = [&](gpu::MatrixElement factor, gpu::MatrixElement sum) {
    return std::ranges::any_of(traits.matrixUnits, [&](const gpu::MatrixUnit& unit) {
      return unit.a == factor && unit.b == factor && unit.sum == sum;
    });
  };
  // Vulkan does not tell how many registers there are, and a software driver has few.
  return {.halves = has(F16, F32),
          .bytes = has(S8, S32),
          .sumBytes = traits.hardware && !traits.lavapipe ? 8U << 10 : 4U << 10};
}

Capabilities capabilitiesOf(const PhysicalDevice& physical) {
  const uint32_t units =
      physical.facts.traits.hardware ? physical.computeUnits : std::thread::hardware_concurrency();
  const uint32_t staging =
      physical.facts.traits.matrixUnits.empty() ? 0 : gpu::kMostStagingBytes / 2;
  return {
      .memoryBytes = physical.adapter.memoryBytes,
      .multiprocessors = units != 0 ? units : kUsualMultiprocessors,
      .clockKilohertz = 1'000'000,
      .cacheBytes = 2 << 20,
      .maxSharedBytesPerBlock = kMostSharedBytes,
      .fastSharedBytes = std::max(physical.facts.sharedBytes - staging, kLeastSharedBytes),
      .maxResidentBlocks = kResidentBlocks,
      .matrices = matrixCoresOf(physical.facts.traits),
  };
}

gpu::Sharing sharingOf(const PhysicalDevice& physical, bool joinsBuffers) {
  return {physical.memoryIdentity, obstacleToSharing(physical, /*sparse=*/false),
          obstacleToSharing(physical, /*sparse=*/joinsBuffers)};
}

class VulkanHardware : public gpu::Hardware {
 public:
  VulkanHardware(const PhysicalDevice& physical, LogicalDevice& device, bool joinsBuffers)
      : Hardware({.api = "Vulkan",
                  .name = physical.adapter.name,
                  .capabilities = capabilitiesOf(physical),
                  .largestBuffer = largestBufferOf(physical),
                  .hasCopyEngine = physical.queues.copy.has_value(),
                  .hasTimestamps = physical.queues.timestampBits != 0,
                  .sharing = sharingOf(physical, joinsBuffers)}),
        device_(device),
        memory_{device, addresses_, joinsBuffers} {}

  std::unique_ptr<gpu::Chunk> allocateChunk(gpu::Heap heap, uint64_t bytes) override {
    return createChunk(memory_, heap, bytes);
  }

  std::unique_ptr<gpu::Buffer> allocateOnDevice(uint64_t bytes) override {
    return std::make_unique<Buffer>(device_, bytes, Placement::Device);
  }

  std::unique_ptr<gpu::AddressRange> reserve(uint64_t bytes, uint64_t alignment) override {
    return reserveRange(memory_, bytes, alignment);
  }

  uint64_t freeBytes() const override { return device_.freeBytes(); }

  std::unique_ptr<gpu::Buffer> allocateMapped(uint64_t bytes) override {
    return std::make_unique<Buffer>(device_, bytes, Placement::Host);
  }

  std::unique_ptr<gpu::CommandList> createCommandList(gpu::Engine engine) override {
    return std::make_unique<CommandBuffer>(device_, shared_, engine);
  }

  std::unique_ptr<gpu::Buffer> allocateExportable(uint64_t bytes) override {
    return std::make_unique<Buffer>(device_, Buffer::Shared{bytes});
  }

  std::unique_ptr<gpu::Buffer> importBuffer(File file, uint64_t bytes) override {
    return std::make_unique<Buffer>(device_, Buffer::Shared{bytes, std::move(file)});
  }

  std::unique_ptr<gpu::Chunk> importChunk(File file, uint64_t bytes) override {
    return vulkan::importChunk(memory_, std::move(file), bytes);
  }

  CompileTarget target(const LaunchClass& launches) const override {
    const Dim3 blockSize = launches.block;
    Traits traits = device_.traits();
    traits.scattersMemory = !memory_.joinsBuffers;
    return {kBackend, encode(CompileOptions{traits, {blockSize.x, blockSize.y, blockSize.z}})};
  }

  std::shared_ptr<const gpu::GpuKernel> load(const CompiledKernel& compiled,
                                             std::string name) override {
    return std::make_shared<ShaderKernel>(device_, addresses_, compiled, std::move(name));
  }

 private:
  LogicalDevice& device_;
  CommandResources shared_{device_};
  AddressSpace addresses_{device_};
  MemorySystem memory_;
};

}  // namespace

std::unique_ptr<gpu::Hardware> openHardware(const PhysicalDevice& physical) {
  LogicalDevice& device = *new LogicalDevice(physical, /*statistics=*/false);  // never closed
  return std::make_unique<VulkanHardware>(physical, device, canJoinBuffers(device));
}

}  // namespace anywarp::vulkan
