#include "tests.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdio>
#include <map>
#include <thread>

#include "support/format.h"

namespace anywarp::kit {
namespace {

constexpr size_t kMostEvidenceBytes = 1200;

/// A failure shows first, and a crash last.
std::string abridged(const std::string& output) {
  constexpr size_t kHalf = kMostEvidenceBytes / 2;
  return output.size() <= kMostEvidenceBytes
             ? output
             : output.substr(0, kHalf) + "\n...\n" + output.substr(output.size() - kHalf);
}

void runTest(Outcome& outcome, const Side& side, Clock::time_point deadline) {
  const std::chrono::seconds patience = outcome.test->patience;
  const Clock::time_point limit = Clock::now() + patience;
  const auto [status, output] =
      side.start(outcome.test->command)->finish(std::min(limit, deadline));
  if (status == 0) {
    outcome.verdict = Verdict::Passed;
  } else if (status || limit <= deadline) {
    outcome.verdict = Verdict::Failed;
    outcome.evidence =
        abridged(output) + (status ? formatted("\nexit status {}", *status)
                                   : formatted("\nstill running after {} s", patience.count()));
    std::printf("  failed: %s %s\n", outcome.test->group.c_str(), outcome.test->name.c_str());
  }
}

}  // namespace

size_t TestRun::count(Verdict verdict) const {
  return std::ranges::count(outcomes, verdict, &Outcome::verdict);
}

TestRun runTests(std::span<const Test> tests, const Side& side, Clock::time_point deadline) {
  TestRun run{side.name};
  for (const Test& test : tests) {
    if (test.runsOnCuda || !side.launcher.empty()) {
      run.outcomes.push_back({&test});
    }
  }
  // Most of a test's time goes to compiling. More at once would not fit a small card's memory.
  const unsigned count = std::clamp(std::thread::hardware_concurrency(), 1U, 4U);
  std::atomic<size_t> next;
  std::vector<std::jthread> workers;
  while (workers.size() < count) {
    workers.emplace_back([&] {
      for (size_t index = next++; index < run.outcomes.size() && Clock::now() < deadline;
           index = next++) {
        runTest(run.outcomes[index], side, deadline);
      }
    });
  }
  workers.clear();
  return run;
}

std::string describeCounts(const TestRun& run) {
  std::map<std::string, std::array<int, 3>> groups;
  for (const Outcome& outcome : run.outcomes) {
    ++groups[outcome.test->group].at(static_cast<size_t>(outcome.verdict));
  }
  std::string text =
      formatted("| {} | Passed | Failed | No time left |\n|---|--:|--:|--:|\n", run.side);
  for (const auto& [group, counts] : groups) {
    text += formatted("| {} | {} | {} | {} |\n", group, counts[0], counts[1], counts[2]);
  }
  return text + "\n";
}

std::string describeFailures(const TestRun& run) {
  std::string text;
  for (const Outcome& outcome : run.outcomes) {
    if (outcome.verdict == Verdict::Failed) {
      text += formatted("### {}: {} {}\n\n````\n{}\n````\n\n", run.side, outcome.test->group,
                        outcome.test->name, outcome.evidence);
    }
  }
  return text;
}

}  // namespace anywarp::kit
