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

/// Runs each kernel on all sides in turns, with its results checked. A ratio is another side's time
/// over the first's in the same round.
Timings runBenchmark(const Plan& plan, std::span<const Side> sides, Clock::time_point deadline);

}  // namespace anywarp::kit
