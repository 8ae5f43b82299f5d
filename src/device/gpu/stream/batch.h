#pragma once

#include <array>
#include <memory>
#include <mutex>
#include <optional>
#include <vector>

#include "device/gpu/hardware.h"
#include "device/gpu/stream/report.h"
#include "device/gpu/stream/staging.h"

namespace anywarp::gpu {

/// What a command takes of a batch.
struct Demand {
  Engine engine = Engine::Compute;
  uint64_t nanoseconds = 0;  // a guess
  uint64_t stagingBytes = 0;
};

/// Commands that go to the device in one submission, and run there one after another. One thread
/// uses it at a time.
class Batch {
 public:
  Batch(Hardware& hardware, Engine engine);

  Engine engine() const { return engine_; }
  /// Counts the demand against the batch, unless that has no room for it. An empty one has.
  bool admit(const Demand& demand);
  StagingBuffer& staging() { return staging_; }

  /// Regions may run in any order, until endTransfer().
  void copy(const Buffer& from, const Buffer& to, CopyRegion region);
  void fill(const Buffer& buffer, FillRegion region, uint32_t word);
  void endTransfer();

  void dispatch(std::shared_ptr<const Dispatch> dispatch, const GridPart& part);
  /// The batch must have nothing else. Its time goes to the kernel's Pace.
  void dispatchMeasured(std::shared_ptr<const Dispatch> dispatch, const GridPart& part,
                        Workload workload);
  void timestamp(std::shared_ptr<uint64_t> nanoseconds);

  /// It follows the earlier batches of that feed.
  void submit(const void* feed);
  /// Waits for the commands, and delivers their downloads and output. Throws Error if they fault.
  void finish(const TextReader& readText);
  /// It must have been finished, or not submitted.
  void clear();

 private:
  struct Measurement {
    Workload workload{};
    uint64_t blocks = 0;
    std::shared_ptr<uint64_t> start;  // null if the device has no clock
    std::shared_ptr<uint64_t> end;
  };

  const Buffer& report();
  void learnPace(uint64_t hostNanoseconds) const;

  Hardware& hardware_;
  Engine engine_;
  std::unique_ptr<CommandList> commands_;
  StagingBuffer staging_;
  std::unique_ptr<Buffer> report_;

  // The regions that are gathered for one command.
  const Buffer* from_ = nullptr;
  const Buffer* to_ = nullptr;
  std::vector<CopyRegion> copies_;
  const Buffer* filled_ = nullptr;
  uint32_t word_ = 0;
  std::vector<FillRegion> fills_;

  std::vector<std::shared_ptr<const Dispatch>> dispatches_;
  std::optional<Measurement> measurement_;
  uint64_t nanoseconds_ = 0;
  uint32_t timestamps_ = 0;
  uint64_t submittedAt_ = 0;
};

/// The batches of a device that are not in use. Thread-safe.
class BatchPool {
 public:
  explicit BatchPool(Hardware& hardware) : hardware_(hardware) {}

  /// Throws once the device is lost, as the driver may then still hold an idle batch's commands.
  std::unique_ptr<Batch> take(Engine engine);
  void giveBack(std::unique_ptr<Batch> batch);

 private:
  Hardware& hardware_;
  std::mutex mutex_;
  std::array<std::vector<std::unique_ptr<Batch>>, 2> idle_;  // by engine
};

}  // namespace anywarp::gpu
