#pragma once

#include <chrono>
#include <map>

#include "collectives/worker/hub_protocol.h"

namespace anywarp::collectives {

/// Thrown when the rank's own program has left or died.
struct Departure {
  bool orderly;
};

/// A rank's ties to its program and to the hub. Every wait goes through it, so that none outlasts
/// what it waits for. Throws Failure and Departure.
class Watchdog {
 public:
  using Clock = std::chrono::steady_clock;

  /// Connects to the hub.
  Watchdog(const File& program, const Setup& setup);

  /// Handles what arrives within that time, or up to the first message.
  void wait(std::chrono::microseconds patience);

  std::optional<Request> takeRequest() { return std::exchange(request_, std::nullopt); }

  void offer(std::string part);
  std::optional<std::vector<std::string>> takeGathered() {
    return std::exchange(gathered_, std::nullopt);
  }

  /// What the ranks that have gone had finished.
  const std::map<uint32_t, HubMessage>& departures() const { return departures_; }
  /// Throws once a rank has been dead for long enough for the others to have finished too.
  void failIfRankDied() const;

  /// From then on, only the hub is listened to. wait() throws Departure when all ranks have gone.
  void announceDeparture(const Departure& departure, Progress progress);

 private:
  void connect(const Setup& setup);
  void tellHub(const std::string& message) const;
  void hearHub();
  void hearProgram();

  const File& program_;
  File programEnd_;  // readable once it has ended, even if a child of it holds the socket
  File hub_;
  bool departed_ = false;
  std::optional<Request> request_;
  std::optional<std::vector<std::string>> gathered_;
  std::map<uint32_t, HubMessage> departures_;
  std::optional<std::pair<uint32_t, Clock::time_point>> firstDeath_;
};

}  // namespace anywarp::collectives
