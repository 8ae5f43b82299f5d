// Drivers take a submission that runs for 2 s for a hang, and reset the device. So grids are cut
// into parts, by what earlier parts and launches took.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>

#include "device/command.h"

namespace anywarp::gpu {

/// What one submission should take at most. The rest is a margin for wrong guesses.
inline constexpr uint64_t kSubmissionNanoseconds = 100'000'000;

/// Launches of a kernel whose blocks probably take about as long as each other's.
enum class Workload : uint64_t {};

/// By the orders of magnitude of the launch's shape and of its parameters.
Workload workloadOf(const Launch& launch);

/// How fast one kernel's blocks run. Thread-safe.
class Pace {
 public:
  struct Advice {
    uint64_t blocks = 0;       // the most for one submission
    uint64_t nanoseconds = 0;  // a guess, for that many
    bool measure = false;      // give them a submission of their own, and note() its time
    bool wait = false;         // for that note, before the grid's next part
  };

  /// For the `remaining` blocks of a grid, on a device that runs at least `width` at once.
  Advice advise(Workload workload, uint64_t remaining, uint64_t width) const;
  void note(Workload workload, uint64_t blocks, uint64_t nanoseconds);
  /// For when the guesses have proved wrong.
  void forget();

 private:
  struct Sample {
    uint64_t blocks = 0;
    uint64_t nanoseconds = 1;

    uint64_t blocksIn(uint64_t time) const;
  };

  mutable std::mutex mutex_;
  std::map<Workload, Sample> samples_;
  Sample widest_;
};

}  // namespace anywarp::gpu
