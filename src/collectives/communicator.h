#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <optional>
#include <set>

#include "collectives/protocol.h"
#include "collectives/staging.h"

namespace anywarp::collectives {

/// One rank of a group, whose work a process of its own does. Thread-safe.
class Communicator {
 public:
  /// Does not wait for the other ranks. Throws Failure.
  Communicator(const RendezvousId& rendezvous, uint32_t rank, uint32_t size);

  const RendezvousId& rendezvous() const { return setup_.rendezvous; }
  uint32_t rank() const { return setup_.rank; }
  uint32_t size() const { return setup_.size; }

  struct State {
    bool ready = false;
    std::optional<Failure> failure;
  };

  /// Does not wait.
  State state();
  /// Throws the failure, if there is one.
  void awaitReady();

  /// A place in the order of the rank's exchanges, whatever streams they are on.
  class Turn {
   public:
    explicit Turn(std::shared_ptr<Communicator> owner);
    Turn(const Turn&) = delete;
    Turn& operator=(const Turn&) = delete;
    ~Turn() { finish(); }

    /// Also returns on a failure.
    void await() const;
    void finish();

   private:
    std::shared_ptr<Communicator> owner_;
    uint64_t number_;
  };

  /// Held from reserving the staging memory until the results have been taken from it.
  std::mutex& exchangeMutex() { return exchangeMutex_; }
  Staging& staging() { return staging_; }
  /// These two throw the failure, if there is one.
  void post(const Request& request);
  void awaitReply();

  /// Until every turn is finished, or a failure.
  void awaitIdle();
  /// Ends every wait at once, and lets the other ranks know. It does not wait for anything.
  void leave();
  /// Returns whether it has left within that time.
  bool awaitLeaving(std::chrono::seconds patience);

 private:
  void receive();
  void setFailure(const Failure& failure);
  void throwIfFailed();

  Setup setup_;
  Staging staging_ = Staging::create();
  File socket_;
  std::mutex exchangeMutex_;
  std::mutex sendMutex_;
  std::mutex receiveMutex_;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::optional<Failure> failure_;
  bool left_ = false;
  uint64_t requests_ = 1;  // the set-up is the first
  uint64_t replies_ = 0;
  uint64_t turnsIssued_ = 0;
  std::set<uint64_t> openTurns_;
};

}  // namespace anywarp::collectives
