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
/// For the threads of the side before to stop spinning.
constexpr std::chrono::milliseconds kPause{10};

class Entrant {
 public:
  Entrant(const Contest& contest, const Side& side) : patience_(contest.patience) {
    Words command{contest.program, side.runtime};
    command.insert(command.end(), contest.arguments.begin(), contest.arguments.end());
    process_ = side.start(command);
  }

  /// The first number of the answer. Drivers and libraries may print lines of their own before it.
  double ask(const std::string& command, Clock::time_point deadline) {
    process_->write(command + "\n");
    const Clock::time_point limit = std::min(deadline, Clock::now() + patience_);
    std::string remark;
    while (std::optional<std::string> line = process_->readLine(limit)) {
      std::ranges::replace(*line, '|', '/');  // it may go into a table
      if (line->starts_with("error ")) {
        failure = *line;
        return 0;
      }
      if (!line->empty() && line->find_first_not_of("0123456789.e+- ") == std::string::npos) {
        return std::strtod(line->c_str(), nullptr);
      }
      remark = line->empty() ? remark : ", after: " + *line;
    }
    failure = (Clock::now() >= limit ? "no answer in time" : "it crashed") + remark;
    return 0;
  }

  std::vector<double> seconds;  // by round
  std::string failure;

 private:
  std::chrono::seconds patience_;
  std::unique_ptr<Child> process_;
};

double medianOf(std::vector<double> values) {
  std::ranges::sort(values);
  return values[values.size() / 2];
}

std::vector<Entrant> race(const Contest& contest, const std::string& entry,
                          std::span<const Side> sides, Clock::time_point deadline) {
  std::vector<Entrant> entrants;
  for (const Side& side : sides) {
    entrants.emplace_back(contest, side);
  }
  for (Entrant& entrant : entrants) {
    entrant.ask("load " + entry, deadline);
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

Timings runBenchmark(const Contest& contest, std::span<const Side> sides,
                     Clock::time_point deadline) {
  Timings timings{formatted("| {} | {}, ms |", contest.heading, sides.front().name)};
  std::string rule = "|---|--:|";
  for (const Side& other : sides.subspan(1)) {
    timings.table += formatted(" Speed against {} |", other.name);
    rule += "--:|";
  }
  timings.table += "\n" + rule + "\n";
  std::vector<std::vector<double>> logarithms(sides.size());
  for (const std::string& entry : contest.entries) {
    const std::vector<Entrant> entrants =
        Clock::now() < deadline ? race(contest, entry, sides, deadline) : std::vector<Entrant>();
    timings.table += formatted("| {} |", entry);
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
      if (entry != "empty") {  // that one times a launch
        logarithms[side].push_back(std::log(speed));
      }
    }
    timings.table += "\n";
  }
  timings.table += sides.size() > 1 ? "| Geometric mean | |" : "";
  for (const std::vector<double>& each : std::span(logarithms).subspan(1)) {
    const double mean = std::reduce(each.begin(), each.end()) / each.size();
    timings.table +=
        each.empty() ? " |" : formatted(" {:.2f} of {} |", std::exp(mean), each.size());
  }
  timings.table += "\n\n";
  return timings;
}

std::string obstacleTo(const Contest& contest, const Side& side, Clock::time_point deadline) {
  Entrant entrant(contest, side);
  entrant.ask("open", deadline);
  return entrant.failure;
}

}  // namespace anywarp::kit
