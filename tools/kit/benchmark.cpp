#include "benchmark.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "support/format.h"

namespace anywarp::kit {
namespace {

constexpr int kRounds = 3;
constexpr std::chrono::seconds kLongestAnswer{30};
/// For the threads of the side before to stop spinning.
constexpr std::chrono::milliseconds kPause{10};

struct Entrant {
  std::unique_ptr<Child> process;
  std::vector<double> seconds;  // by round
  std::string failure;

  /// The first number of the answer.
  double ask(const std::string& command, Clock::time_point deadline) {
    process->write(command + "\n");
    const Clock::time_point limit = std::min(deadline, Clock::now() + kLongestAnswer);
    std::optional<std::string> line = process->readLine(limit);
    while (line && line->starts_with("anywarp: ")) {
      line = process->readLine(limit);
    }
    char* end = nullptr;
    const double number = line ? std::strtod(line->c_str(), &end) : 0;
    if (!line || end == line->c_str()) {
      failure = line.value_or(Clock::now() >= limit ? "no answer in time" : "it crashed");
    }
    return number;
  }
};

double medianOf(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::vector<Entrant> race(const Plan& plan, const std::string& kernel, std::span<const Side> sides,
                          Clock::time_point deadline) {
  std::vector<Entrant> entrants;
  for (const Side& side : sides) {
    entrants.push_back({side.start(plan.contestant)});
  }
  for (Entrant& entrant : entrants) {
    entrant.ask("load " + kernel, deadline);
  }
  for (int round = 0; round < kRounds; ++round) {
    for (Entrant& entrant : entrants) {
      if (entrant.failure.empty()) {
        std::this_thread::sleep_for(kPause);
        entrant.seconds.push_back(entrant.ask("time 0.06", deadline));
      }
    }
  }
  return entrants;
}

double speedAgainst(const Entrant& ours, const Entrant& other) {
  std::vector<double> ratios(kRounds);
  std::ranges::transform(other.seconds, ours.seconds, ratios.begin(), std::divides());
  return medianOf(ratios);
}

}  // namespace

Timings runBenchmark(const Plan& plan, std::span<const Side> sides, Clock::time_point deadline) {
  Timings timings{formatted("| Kernel | {}, ms |", sides.front().name)};
  std::string rule = "|---|--:|";
  for (const Side& other : sides.subspan(1)) {
    timings.table += formatted(" Speed against {} |", other.name);
    rule += "--:|";
  }
  timings.table += "\n" + rule + "\n";
  std::vector<std::vector<double>> logarithms(sides.size());
  for (const std::string& kernel : plan.kernels) {
    const std::vector<Entrant> entrants =
        Clock::now() < deadline ? race(plan, kernel, sides, deadline) : std::vector<Entrant>();
    timings.table += formatted("| {} |", kernel);
    if (Clock::now() >= deadline || !entrants.front().failure.empty()) {
      const bool late = Clock::now() >= deadline;
      timings.table += formatted(" {} |\n", late ? "no time left" : entrants.front().failure);
      timings.failures += late ? 0 : 1;
      continue;
    }
    timings.table += formatted(" {:.3f} |", 1e3 * medianOf(entrants.front().seconds));
    for (size_t side = 1; side < sides.size(); ++side) {
      if (!entrants[side].failure.empty()) {
        timings.table += formatted(" {} |", entrants[side].failure);
        continue;
      }
      const double speed = speedAgainst(entrants.front(), entrants[side]);
      timings.table += formatted(" {:.2f} |", speed);
      if (kernel != "empty") {  // that one times a launch
        logarithms[side].push_back(std::log(speed));
      }
    }
    timings.table += "\n";
  }
  timings.table += "| Geometric mean | |";
  for (const std::vector<double>& each : std::span(logarithms).subspan(1)) {
    const double mean = std::reduce(each.begin(), each.end()) / each.size();
    timings.table +=
        each.empty() ? " |" : formatted(" {:.2f} of {} |", std::exp(mean), each.size());
  }
  timings.table += "\n\n";
  return timings;
}

}  // namespace anywarp::kit
