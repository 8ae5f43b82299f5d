#include "device/gpu/gpu_device.h"

#include <utility>

#include "device/gpu/allocator.h"
#include "device/gpu/batch.h"
#include "device/gpu/stream.h"

namespace anywarp::gpu {
namespace {

class GpuDevice : public Device {
 public:
  explicit GpuDevice(std::unique_ptr<Hardware> hardware)
      : Device(hardware->specification().name, hardware->specification().capabilities),
        hardware_(std::move(hardware)) {}

  Address allocate(uint64_t bytes, MemoryKind kind) override {
    return allocator_.allocate(bytes, kind);
  }
  void free(Address address) override { allocator_.free(address); }
  uint64_t freeBytes() const override { return allocator_.freeBytes(); }

  CompileTarget target(Dim3 blockSize, bool smallGrid) const override {
    return hardware_->target(blockSize, smallGrid);
  }

  std::shared_ptr<const Kernel> load(const CompiledKernel& compiled, std::string name) override {
    return hardware_->load(compiled, std::move(name));
  }

  std::shared_ptr<QueueGroup> createQueueGroup() override { return createStreamGroup(batches_); }

 private:
  std::unique_ptr<Hardware> hardware_;
  Allocator allocator_{*hardware_};
  BatchPool batches_{*hardware_, allocator_};
};

}  // namespace

Device& createDevice(std::unique_ptr<Hardware> hardware) {
  return *new GpuDevice(std::move(hardware));
}

}  // namespace anywarp::gpu
