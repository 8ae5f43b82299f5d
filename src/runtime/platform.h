// The devices that the program sees, and their contexts.
#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "device/device.h"

namespace anywarp {

class Context;

/// A device under the number that the program knows it by.
class VisibleDevice {
 public:
  VisibleDevice(Device& device, int ordinal, int physicalIndex);

  Device& device() const { return device_; }
  const std::string& name() const { return device_.name(); }
  const Capabilities& capabilities() const { return device_.capabilities(); }
  /// Throws Status::NotSupported if the device has none.
  VirtualMemory& virtualMemory() const;
  int ordinal() const { return ordinal_; }
  /// Its number before CUDA_VISIBLE_DEVICES is applied.
  int physicalIndex() const { return physicalIndex_; }

  /// It may be inactive.
  Context& primaryContext() const { return primary_; }
  Context& retainPrimary();
  void releasePrimary();
  void resetPrimary();
  /// The runtime API holds one reference, from its first use until a reset.
  Context& primaryForRuntime();

 private:
  Device& device_;
  int ordinal_;
  int physicalIndex_;
  Context& primary_;
  std::mutex mutex_;
  int references_ = 0;
  std::atomic<bool> heldByRuntime_ = false;
};

/// Opens the devices, once.
void initializePlatform();
bool platformInitialized();
/// This process is a fork of one that had opened its devices, whose threads it lacks.
bool forkedAfterInitialization();

/// These throw Status::NotInitialized before initializePlatform().
int deviceCount();
VisibleDevice& visibleDevice(int ordinal);

/// Makes an inactive context. Contexts are never freed, so a destroyed one can be recognized.
Context& addContext(VisibleDevice& device);
Context* findContext(const void* handle);
std::vector<Context*> activeContexts();

}  // namespace anywarp
