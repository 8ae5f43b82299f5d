#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "device/gpu/allocator.h"
#include "device/gpu/hardware.h"
#include "device/gpu/staging.h"

namespace anywarp::gpu {

/// Commands that go to the device in one submission, and run there one after another. Any call may
/// run what was added before, and throws Error if that faults. One thread uses it at a time.
class Batch {
 public:
  Batch(Hardware& hardware, const Allocator& allocator);

  void add(std::unique_ptr<Dispatch> dispatch);
  void add(const Copy& copy);
  void add(const Fill& fill);
  void add(const Timestamp& timestamp);

  bool empty() const { return empty_; }
  /// Runs the commands, waits for them, and leaves the batch empty.
  void run();
  /// Drops the commands.
  void clear();

 private:
  /// The list, for one more command.
  CommandList& record();
  /// Puts a few bytes into the staging buffer until the batch has run, and returns their offset.
  uint64_t stage(std::span<const std::byte> bytes);
  const Buffer& report();
  void readReport(std::span<const std::unique_ptr<Dispatch>> dispatches);
  std::string readText(Address address);

  // transfers.cpp
  void copyThroughStaging(const Copy& copy, Location onDevice, bool uploads);
  void copyRegions(const Buffer& from, const Buffer& to, std::span<const CopyRegion> regions);

  Hardware& hardware_;
  const Allocator& allocator_;
  std::unique_ptr<CommandList> commands_;
  StagingBuffer staging_;
  std::unique_ptr<Buffer> report_;
  bool empty_ = true;
  uint32_t timestamps_ = 0;
  std::vector<std::unique_ptr<Dispatch>> dispatches_;
};

/// The batches of a device that no stream is using. Thread-safe.
class BatchPool {
 public:
  BatchPool(Hardware& hardware, const Allocator& allocator)
      : hardware_(hardware), allocator_(allocator) {}

  std::unique_ptr<Batch> take();
  void giveBack(std::unique_ptr<Batch> batch);

 private:
  Hardware& hardware_;
  const Allocator& allocator_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Batch>> idle_;
};

}  // namespace anywarp::gpu
