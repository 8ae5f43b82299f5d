#pragma once

#include <span>
#include <string>
#include <vector>

#include "plan.h"
#include "sides.h"

namespace anywarp::kit {

enum class Verdict { Passed, Failed, NotRun };

struct Outcome {
  const Test* test = nullptr;
  Verdict verdict = Verdict::NotRun;
  std::string evidence;  // of a failure
};

struct TestRun {
  std::string side;
  std::vector<Outcome> outcomes;

  size_t count(Verdict verdict) const;
};

/// Each in a process of its own, so that a lost device fails one alone.
TestRun runTests(std::span<const Test> tests, const Side& side, Clock::time_point deadline);

/// As Markdown.
std::string describeCounts(const TestRun& run);
std::string describeFailures(const TestRun& run);

}  // namespace anywarp::kit
