#pragma once

#include <span>
#include <string>

#include "plan.h"
#include "sides.h"

namespace anywarp::kit {

struct Timings {
  std::string table;    // as Markdown
  size_t failures = 0;  // of the first side
};

/// Runs each entry on all sides in turns, with its results checked. A ratio is another side's time
/// over the first's in the same round.
Timings runBenchmark(const Contest& contest, std::span<const Side> sides,
                     Clock::time_point deadline);

/// Why that side cannot take part. It is empty if it can.
std::string obstacleTo(const Contest& contest, const Side& side, Clock::time_point deadline);

}  // namespace anywarp::kit
