#pragma once

#include <ucc/api/ucc.h>

#include <functional>
#include <span>

#include "collectives/worker/watchdog.h"

namespace anywarp::collectives {

/// A rank's place in UCC. It lasts as long as the process. Throws as Watchdog does.
class Team {
 public:
  /// Waits for all ranks.
  Team(Watchdog& watchdog, uint32_t rank, uint32_t size);

  /// An operation under way. It must stay where it is.
  struct Task {
    ucc_coll_req_h request = nullptr;
    std::vector<uint64_t> counts;
    std::vector<uint64_t> offsets;

    bool finished() const;
  };

  /// Reductions take neither narrow floats nor averages or scales. `input` is `output` for an
  /// operation that works in place.
  void start(Task& task, const Operation& operation, std::byte* input, std::byte* output);
  static void release(const Task& task);

  /// Keeps messages moving until `done` says so, and gives up the core when none do.
  void driveUntil(const std::function<bool()>& done);
  /// The same, for a wait that only a message from the program or the hub can end.
  void idleUntil(const std::function<bool()>& done);

 private:
  ucc_oob_coll_t outOfBand();
  void gather(std::string_view part, char* all);
  bool stepIsSlow();

  Watchdog& watchdog_;
  uint32_t rank_;
  uint32_t size_;
  ucc_context_h context_ = nullptr;
  ucc_team_h team_ = nullptr;
  Watchdog::Clock::duration quickestStep_ = std::chrono::seconds(1);
};

}  // namespace anywarp::collectives
