#include "device/gpu/gpu_device.h"

#include <utility>

#include "device/gpu/memory/allocator.h"
#include "device/gpu/memory/virtual_memory.h"
#include "device/gpu/stream/stream.h"

namespace anywarp::gpu {
namespace {

/// What the fallback can do, the device can be said to.
Capabilities capabilitiesOf(const Specification& specification, const Device* fallback) {
  Capabilities own = specification.capabilities;
  own.sharesAllocations = specification.sharing.obstacleForChunks.empty();
  own.exportsPhysicalMemory = specification.sharing.obstacleForBuffers.empty();
  if (fallback != nullptr) {
    const Capabilities& other = fallback->capabilities();
    own.maxClusterBlocks = std::max(own.maxClusterBlocks, other.maxClusterBlocks);
    own.launchesCooperatively |= other.launchesCooperatively;
    own.copiesTensors |= other.copiesTensors;
  }
  return own;
}

/// What peers have in common.
struct PeerGroup {
  AddressMap map;
  Gate gate;
};

class GpuDevice : public Device {
 public:
  GpuDevice(std::unique_ptr<Hardware> hardware, PeerGroup& peers, Device* fallback)
      : Device(hardware->specification().name, capabilitiesOf(hardware->specification(), fallback)),
        hardware_(std::move(hardware)),
        map_(peers.map),
        services_({*hardware_, map_, batches_}, peers.gate, fallback) {}

  Address allocate(uint64_t bytes, MemoryKind kind) override {
    return allocator_.allocate(bytes, kind);
  }

  void free(Address address) override {
    services_.managed.forget(address);
    allocator_.free(address);
  }

  uint64_t freeBytes() const override { return allocator_.freeBytes(); }

  void prefetch(Address address, uint64_t bytes, bool forKernels) override {
    if (Chunk* chunk = allocator_.movableChunk(address, bytes)) {
      services_.managed.prefetch(*chunk, forKernels);
    } else {
      hardware_->prefetch(address, bytes, forKernels);
    }
  }

  std::shared_ptr<void> borrow(Address address, uint64_t bytes) override {
    const Segment unknown = map_.from(address);
    std::shared_ptr<Buffer> buffer = unknown.buffer == nullptr && bytes <= unknown.bytes
                                         ? hardware_->borrow(address, bytes)
                                         : nullptr;
    if (!buffer) {
      return nullptr;
    }
    map_.replace({address, bytes, buffer.get(), 0, /*onHost=*/true});
    return {buffer.get(), [this, buffer, address, bytes](void*) { map_.remove(address, bytes); }};
  }

  VirtualMemory* virtualMemory() override {
    return hardware_->specification().hasVirtualMemory ? virtualMemory_.get() : nullptr;
  }

  CompileTarget target(const LaunchClass& launches) const override {
    return hardware_->target(launches);
  }

  std::shared_ptr<const Kernel> load(const CompiledKernel& compiled, std::string name) override {
    return hardware_->load(compiled, std::move(name));
  }

  Device* fallback() const override { return services_.fallback; }

  std::shared_ptr<QueueGroup> createQueueGroup() override { return createStreamGroup(services_); }

 private:
  std::unique_ptr<Hardware> hardware_;
  AddressMap& map_;
  Allocator allocator_{*hardware_, map_};
  std::unique_ptr<VirtualMemory> virtualMemory_ = createVirtualMemory(*hardware_, map_, allocator_);
  BatchPool batches_{*hardware_};
  StreamServices services_;
};

}  // namespace

Device& createDevice(std::unique_ptr<Hardware> hardware, Device* fallback) {
  return *new GpuDevice(std::move(hardware), *new PeerGroup, fallback);
}

std::vector<Device*> createPeers(std::vector<std::unique_ptr<Hardware>> cards, Device* fallback) {
  auto& peers = *new PeerGroup;
  std::vector<Device*> devices;
  devices.reserve(cards.size());
  for (std::unique_ptr<Hardware>& card : cards) {
    devices.push_back(new GpuDevice(std::move(card), peers, fallback));
  }
  return devices;
}

}  // namespace anywarp::gpu
