#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <thread>

#include "device/gpu/stream/feed.h"
#include "device/gpu/stream/gate.h"

namespace anywarp::gpu {

/// A stream's feed. It records the next batch while earlier ones run, and a thread of its own waits
/// for those. Once the listener has a fault, open() throws it.
class StreamFeed final : public Feed {
 public:
  /// Called on either thread. It must outlive the feed.
  class Listener {
   public:
    virtual void finishUpTo(Ticket ticket) = 0;
    virtual void setFault(const Error& error) = 0;
    virtual std::optional<Error> fault() const = 0;

   protected:
    ~Listener() = default;
  };

  StreamFeed(const Channel& channel, Gate& gate, Listener& listener);
  StreamFeed(const StreamFeed&) = delete;
  StreamFeed& operator=(const StreamFeed&) = delete;
  /// Drains it.
  ~StreamFeed() override;

  Batch& open(const Demand& demand) override;
  /// These two never throw: a failure goes to the listener.
  void flush() override;
  void drain() override;
  bool hasDownloads() override;

  /// Has the ticket finish when all that has been recorded has.
  void mark(Ticket ticket);
  /// Runs `action`, and tells the listener if it fails.
  bool attempt(const std::function<void()>& action);

 private:
  struct Flight {
    std::unique_ptr<Batch> batch;  // null if it could not be submitted
    Gate::Pass pass;
    Ticket ticket = 0;
    bool downloads = false;
  };

  void awaitFewerFlightsThan(size_t count);
  void landFlights();

  Gate& gate_;
  Listener& listener_;
  Gate::Pass pass_{nullptr, nullptr};  // the open batch's
  Ticket marked_ = 0;
  Engine lastEngine_ = Engine::Compute;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::deque<Flight> flights_;
  bool ending_ = false;
  std::thread lander_;
};

}  // namespace anywarp::gpu
