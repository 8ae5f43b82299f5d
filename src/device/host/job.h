#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "device/host/item_claims.h"
#include "device/usage.h"
#include "support/error.h"

namespace anywarp::host {

class Worker;

/// The first fault in a group of queues.
class StickyFault {
 public:
  bool raised() const { return raised_.load(std::memory_order_acquire); }
  std::optional<Error> error() const { return raised() ? error_ : std::nullopt; }
  void raise(const Error& error);

 private:
  std::atomic<bool> claimed_;
  std::atomic<bool> raised_;
  std::optional<Error> error_;
};

/// A command that takes time. It has numbered items, which threads claim.
class Job {
 public:
  using Items = host::Items;
  enum class Sharing { None, InOrder, AnyOrder };

  /// To share a shorter job costs more than it saves.
  static constexpr uint64_t kBriefNanoseconds = 10'000;

  /// One that `seemsBrief` has one thread, until it turns out not to be. Its items must not wait
  /// for each other.
  Job(uint64_t items, std::shared_ptr<StickyFault> fault, Sharing sharing = Sharing::InOrder,
      bool seemsBrief = false);
  virtual ~Job() = default;

  /// Works until nothing is left to claim, and records any failure. Several threads may call it.
  void execute(Worker& worker);
  /// Records a failure, which cancels the job and those after it.
  void abort(Status status, std::string_view reason);

  /// Called once, after all execute() have returned. The job is not complete until these are.
  virtual std::vector<std::unique_ptr<Job>> takeSuccessors() { return {}; }
  /// Whether it calls the program, which may block, or hold locks on its own threads.
  virtual bool callsProgram() const { return false; }

  /// Monitors see the device as busy from now until the job's end.
  void countAsBusy(WorkKind kind) { busy_.emplace(kind); }

  /// Counts up as jobs are made.
  uint64_t serial() const { return serial_; }

  /// How many threads can usefully share it.
  uint32_t width() const { return width_; }
  /// How many it wants now.
  uint32_t wantedThreads() const { return isAlone_.load(std::memory_order_relaxed) ? 1 : width_; }
  uint64_t itemCount() const { return items_; }
  bool exhausted() const { return claims_.exhausted(); }
  bool cancelled() const { return fault_->raised(); }

  /// As those of ItemClaims, for a thread in execute(). A cancelled job gives nothing.
  Items claimOne();
  Items claimRun();

 protected:
  virtual void run(Worker& worker) = 0;
  /// What a failure's message starts with.
  virtual std::string subject() const = 0;

  const std::shared_ptr<StickyFault>& stickyFault() const { return fault_; }

 private:
  void callForHelpIfSlow();

  std::shared_ptr<StickyFault> fault_;
  uint64_t items_;
  uint64_t serial_;
  uint32_t width_;
  std::atomic<bool> isAlone_;
  uint64_t aloneSince_ = 0;
  ItemClaims claims_;
  std::optional<BusyPeriod> busy_;
};

}  // namespace anywarp::host
