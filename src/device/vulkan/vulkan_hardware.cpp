#include "device/vulkan/vulkan_hardware.h"

#include <algorithm>
#include <thread>

#include "device/vulkan/command_buffer.h"
#include "device/vulkan/shader_kernel.h"
#include "device/vulkan/window.h"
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

Capabilities capabilitiesOf(const PhysicalDevice& physical) {
  const uint32_t units =
      physical.facts.traits.hardware ? physical.computeUnits : std::thread::hardware_concurrency();
  return {
      .memoryBytes = physical.adapter.memoryBytes,
      .multiprocessors = units != 0 ? units : kUsualMultiprocessors,
      .clockKilohertz = 1'000'000,
      .cacheBytes = 2 << 20,
      .maxSharedBytesPerBlock = kMostSharedBytes,
      .fastSharedBytes = std::max(physical.facts.sharedBytes, kLeastSharedBytes),
      .maxResidentBlocks = kResidentBlocks,
  };
}

class VulkanHardware : public gpu::Hardware {
 public:
  explicit VulkanHardware(const PhysicalDevice& physical)
      : Hardware({.api = "Vulkan",
                  .name = physical.adapter.name,
                  .capabilities = capabilitiesOf(physical),
                  .largestAllocation = physical.largestAllocation - Window::kGranuleBytes,
                  .hasTimestamps = physical.hasTimestamps}),
        device_(physical, /*statistics=*/false) {}

  gpu::Chunk allocateChunk(gpu::Heap heap, uint64_t bytes) override {
    if (heap == gpu::Heap::Host) {
      return window_.allocateChunk(bytes);
    }
    auto buffer = std::make_unique<Buffer>(device_, bytes, Placement::Device);
    const Address start = buffer->address();
    return {start, std::move(buffer)};
  }

  std::unique_ptr<gpu::Buffer> allocateMapped(uint64_t bytes) override {
    return std::make_unique<Buffer>(device_, bytes, Placement::Host);
  }

  std::unique_ptr<gpu::CommandList> createCommandList() override {
    return std::make_unique<CommandBuffer>(device_);
  }

  CompileTarget target(Dim3 blockSize, bool /*smallGrid*/) const override {
    return {kBackend,
            encode(CompileOptions{device_.traits(), {blockSize.x, blockSize.y, blockSize.z}})};
  }

  std::shared_ptr<const gpu::GpuKernel> load(const CompiledKernel& compiled,
                                             std::string name) override {
    return std::make_shared<ShaderKernel>(device_, window_, compiled, std::move(name));
  }

 private:
  LogicalDevice device_;
  Window window_{device_};
};

}  // namespace

std::unique_ptr<gpu::Hardware> openHardware(const PhysicalDevice& physical) {
  return std::make_unique<VulkanHardware>(physical);
}

}  // namespace anywarp::vulkan
