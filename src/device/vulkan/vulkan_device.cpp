#include "device/vulkan/vulkan_device.h"

#include <algorithm>
#include <thread>

#include "device/vulkan/queue.h"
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

Adapter adapterWith(size_t index, const Traits& traits) {
  Adapter adapter(loader().physicalDevices.at(index));
  adapter.description.traits = traits;
  return adapter;
}

Capabilities capabilitiesOf(const Adapter& adapter) {
  const Description& description = adapter.description;
  const uint32_t units =
      description.traits.hardware ? adapter.computeUnits : std::thread::hardware_concurrency();
  return {
      .memoryBytes = description.memoryBytes,
      .multiprocessors = units != 0 ? units : kUsualMultiprocessors,
      .clockKilohertz = 1'000'000,
      .cacheBytes = 2 << 20,
      .maxSharedBytesPerBlock = kMostSharedBytes,
      .fastSharedBytes = std::max(description.sharedBytes, kLeastSharedBytes),
      .maxResidentBlocks = kResidentBlocks,
  };
}

class VulkanDevice : public Device {
 public:
  explicit VulkanDevice(const Adapter& adapter)
      : Device(adapter.description.name, capabilitiesOf(adapter)), gpu_(adapter, false) {}

  Address allocate(uint64_t bytes, MemoryKind kind) override {
    return memory_.allocate(bytes, kind);
  }
  void free(Address address) override { memory_.free(address); }
  uint64_t freeBytes() const override { return memory_.freeBytes(); }

  CompileTarget target(Dim3 blockSize, bool /*smallGrid*/) const override {
    return {"vulkan",
            encode(CompileOptions{gpu_.traits(), {blockSize.x, blockSize.y, blockSize.z}})};
  }

  std::shared_ptr<const Kernel> load(const CompiledKernel& compiled, std::string name) override {
    return std::make_shared<ShaderKernel>(gpu_, compiled, std::move(name));
  }

  std::shared_ptr<QueueGroup> createQueueGroup() override {
    return vulkan::createQueueGroup(batches_);
  }

 private:
  Gpu gpu_;
  Memory memory_{gpu_};
  BatchPool batches_{gpu_, memory_};
};

}  // namespace

std::vector<Description> describeAdapters() {
  std::vector<Description> descriptions;
  for (VkPhysicalDevice physical : loader().physicalDevices) {
    descriptions.push_back(Adapter(physical).description);
  }
  return descriptions;
}

std::unique_ptr<Device> createDevice(size_t index, const Traits& traits) {
  return std::make_unique<VulkanDevice>(adapterWith(index, traits));
}

}  // namespace anywarp::vulkan
