#include "runtime/code/module_host.h"

#include "runtime/code/capability.h"
#include "runtime/code/launch.h"
#include "runtime/code/module.h"
#include "runtime/context.h"
#include "runtime/platform.h"

namespace anywarp {
namespace {

class ModuleHost : public KernelHost {
 public:
  explicit ModuleHost(std::weak_ptr<Module> module)
      : module_(std::move(module)), device_(this->module()->context().device()) {}

  Launch prepareLaunch(Address kernel, Dim3 grid, Dim3 block, uint32_t sharedBytes) const override {
    const std::shared_ptr<Function> function = functionAt(kernel);
    return prepareLaunchOn(runner(), *function, {grid, block, sharedBytes},
                           std::vector<std::byte>(function->kernel().signature().parameterBytes));
  }

  Attributes attributesOf(Address kernel) const override {
    const std::shared_ptr<Function> function = functionAt(kernel);
    const KernelVariant variant = function->kernel().anyVariant(runner());
    return {.sharedBytes = variant.staticSharedBytes,
            .localBytes = variant.localBytes(),
            .maxThreads = maxBlockThreads(*function),
            .ptxVersion = function->kernel().signature().target,
            .binaryVersion = reportedCapability().number};
  }

  uint32_t residentBlocks(Address kernel, uint32_t threads, uint64_t sharedBytes) const override {
    if (threads == 0) {
      fail(Status::InvalidValue, "a block needs at least one thread.");
    }
    return anywarp::residentBlocks(module()->context().device().capabilities(), threads,
                                   attributesOf(kernel).sharedBytes + sharedBytes);
  }

  Device* principal() const override { return device_.fallback() != nullptr ? &device_ : nullptr; }

  Address heap(const std::function<void(Address, uint64_t)>& format) const override {
    return module()->context().heap(format);
  }

  uint32_t deviceCount() const override { return anywarp::deviceCount(); }

  uint32_t currentDevice() const override { return module()->context().visibleDevice().ordinal(); }

  uint32_t deviceAttribute(uint32_t device, uint32_t attribute) const override {
    return readDeviceAttribute(device, attribute);
  }

 private:
  /// A device that has a fallback leaves to it all kernels that call the runtime.
  Device& runner() const { return device_.fallback() != nullptr ? *device_.fallback() : device_; }

  std::shared_ptr<Module> module() const {
    std::shared_ptr<Module> module = module_.lock();
    if (!module) {
      fail(Status::LaunchFailed, "its module was unloaded while it ran.");
    }
    return module;
  }

  std::shared_ptr<Function> functionAt(Address address) const {
    const std::shared_ptr<Module> owner = module();
    const std::optional<uint32_t> index = owner->library().program().kernelAt(address);
    if (!index) {
      fail(Status::InvalidFunction, "{:#x} is not the address of a kernel in this module.",
           address);
    }
    return owner->function(*index);
  }

  std::weak_ptr<Module> module_;
  Device& device_;
};

}  // namespace

uint32_t (*readDeviceAttribute)(int device, int attribute) = nullptr;

std::shared_ptr<const KernelHost> hostFor(std::weak_ptr<Module> module) {
  return std::make_shared<ModuleHost>(std::move(module));
}

}  // namespace anywarp
