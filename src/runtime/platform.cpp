#include "runtime/platform.h"

#include <pthread.h>

#include <atomic>
#include <cstdlib>
#include <deque>
#include <numeric>
#include <unordered_map>

#include "device/registry/choice.h"
#include "device/usage.h"
#include "runtime/context.h"
#include "runtime/identity.h"
#include "runtime/rejection.h"
#include "support/log.h"
#include "support/process_wide.h"

namespace anywarp {
namespace {

enum class Phase { Closed, Open, Forked };

constinit std::atomic<Phase> phase = Phase::Closed;

struct Devices {
  std::mutex opening;
  std::deque<VisibleDevice> visible;
};

struct Contexts {
  std::mutex mutex;
  std::unordered_map<const void*, std::unique_ptr<Context>> byHandle;
};

std::vector<int> visibleIndices(int count) {
  const char* setting = std::getenv("CUDA_VISIBLE_DEVICES");
  if (setting == nullptr) {
    std::vector<int> all(count);
    std::iota(all.begin(), all.end(), 0);
    return all;
  }
  std::vector<int> listed = indicesListedIn(setting, count);
  if (listed.empty()) {
    logLine(LogLevel::Info, "CUDA_VISIBLE_DEVICES is '{}', which names no device. The first is {}.",
            setting, uuidTextOf(0));
  }
  return listed;
}

std::deque<VisibleDevice>& openedDevices() {
  if (forkedAfterInitialization()) {
    fail(Status::NotInitialized,
         "CUDA cannot be used in a process that forked after its parent had used it. Fork before "
         "the first CUDA call, or exec (in Python, use the 'spawn' start method).");
  }
  expect(platformInitialized(), Status::NotInitialized);
  return processWide<Devices>().visible;
}

}  // namespace

VisibleDevice::VisibleDevice(Device& device, int ordinal, int physicalIndex)
    : device_(device),
      ordinal_(ordinal),
      physicalIndex_(physicalIndex),
      primary_(addContext(*this)) {}

VirtualMemory& VisibleDevice::virtualMemory() const {
  VirtualMemory* memory = device_.virtualMemory();
  if (memory == nullptr) {
    fail(Status::NotSupported, "{} cannot map memory. See `anywarp devices`, or use --device cpu.",
         name());
  }
  return *memory;
}

Context& VisibleDevice::retainPrimary() {
  const std::scoped_lock lock(mutex_);
  primary_.activate();
  ++references_;
  return primary_;
}

void VisibleDevice::releasePrimary() {
  const std::scoped_lock lock(mutex_);
  expect(references_ > 0, Status::InvalidContext);
  if (--references_ == 0 && !heldByRuntime_) {
    primary_.deactivate();
  }
}

void VisibleDevice::resetPrimary() {
  const std::scoped_lock lock(mutex_);
  primary_.deactivate();
  heldByRuntime_ = false;
}

Context& VisibleDevice::primaryForRuntime() {
  if (!heldByRuntime_) {
    const std::scoped_lock lock(mutex_);
    primary_.activate();
    heldByRuntime_ = true;
  }
  return primary_;
}

void initializePlatform() {
  if (phase == Phase::Closed) {
    auto& devices = processWide<Devices>();
    const std::scoped_lock lock(devices.opening);
    if (phase == Phase::Closed) {
      const std::vector<Device*> all = openDevices();
      for (const int index : visibleIndices(static_cast<int>(all.size()))) {
        devices.visible.emplace_back(*all[index], static_cast<int>(devices.visible.size()), index);
      }
      expect(!devices.visible.empty(), Status::NoDevice);
      publishUsageOf(all);
      pthread_atfork(nullptr, nullptr, [] { phase = Phase::Forked; });
      phase = Phase::Open;
    }
  }
  openedDevices();
}

bool platformInitialized() { return phase == Phase::Open; }

bool forkedAfterInitialization() { return phase == Phase::Forked; }

int deviceCount() { return static_cast<int>(openedDevices().size()); }

VisibleDevice& visibleDevice(int ordinal) {
  expect(ordinal >= 0 && ordinal < deviceCount(), Status::InvalidDevice);
  return openedDevices()[ordinal];
}

Context& addContext(VisibleDevice& device) {
  auto context = std::make_unique<Context>(device);
  auto& contexts = processWide<Contexts>();
  const std::scoped_lock lock(contexts.mutex);
  const void* handle = context.get();
  return *contexts.byHandle.emplace(handle, std::move(context)).first->second;
}

Context* findContext(const void* handle) {
  auto& contexts = processWide<Contexts>();
  const std::scoped_lock lock(contexts.mutex);
  const auto found = contexts.byHandle.find(handle);
  return found == contexts.byHandle.end() ? nullptr : found->second.get();
}

std::vector<Context*> activeContexts() {
  auto& contexts = processWide<Contexts>();
  const std::scoped_lock lock(contexts.mutex);
  std::vector<Context*> active;
  for (const auto& [handle, context] : contexts.byHandle) {
    if (context->active()) {
      active.push_back(context.get());
    }
  }
  return active;
}

}  // namespace anywarp
