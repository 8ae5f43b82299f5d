// Runs C++ functions as kernels, so that the device is tested without the compiler.
#pragma once

#include <gmock/gmock.h>

#include <atomic>
#include <cstring>

#include "device/cpu/launch/kernel_object.h"
#include "device/host/worker.h"
#include "device/registry/choice.h"

namespace anywarp::cpu {

/// The object whose address is the kernel's only parameter.
template <typename Data>
ANYWARP_KERNEL_FRAME Data& dataOf(const Block* block) {
  return **reinterpret_cast<Data* const*>(block->parameters);
}

class DeviceTest : public testing::Test {
 protected:
  static Launch launchOf(KernelDescriptor descriptor, Dim3 grid, Dim3 block, const void* data) {
    auto kernel = std::make_shared<CpuKernel>();
    kernel->descriptor = descriptor;
    kernel->name = "probe";
    kernel->staticSharedBytes = 4096;
    Launch launch{.kernel = kernel, .grid = grid, .block = block};
    launch.parameters.resize(sizeof data);
    std::memcpy(launch.parameters.data(), static_cast<void*>(&data), sizeof data);
    return launch;
  }

  static Launch blocks(BlockEntry entry, Dim3 grid, const void* data = nullptr) {
    return launchOf({reinterpret_cast<void*>(entry), nullptr, KernelForm::Block}, grid, {}, data);
  }

  static Launch warps(WarpEntry entry, Dim3 grid, Dim3 block, const void* data = nullptr) {
    return launchOf({reinterpret_cast<void*>(entry), nullptr, KernelForm::Warp, 128, 0, 0, 1}, grid,
                    block, data);
  }

  static Launch threads(ThreadEntry entry, Dim3 grid, Dim3 block, const void* data = nullptr) {
    return launchOf({reinterpret_cast<void*>(entry), nullptr, KernelForm::Thread, 0, 0, 0, 1}, grid,
                    block, data);
  }

  /// Returns the fault's message, if any.
  std::string run(Command command) {
    queue->wait(queue->submit(std::move(command)));
    const std::optional<Error> fault = group->fault();
    return fault ? fault->what() : "";
  }

  Device& device = *openDevices().front();
  std::shared_ptr<QueueGroup> group = device.createQueueGroup();
  std::shared_ptr<Queue> queue = group->createQueue();
};

}  // namespace anywarp::cpu
