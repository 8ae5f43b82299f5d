// What the kit runs. tools/package/kit.py writes it, as plan.txt.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "child.h"

namespace anywarp::kit {

/// A command that passes if its status is 0.
struct Test {
  std::string group;
  std::string name;
  Words command;
  bool runsOnCuda = false;  // it needs nothing of ours, and nothing of NVIDIA's but the driver
  std::chrono::seconds patience{60};
};

/// What is timed, by a program that answers as bench/contestant.cpp does.
struct Contest {
  std::string heading;
  Words entries;
  std::string program;
  Words arguments;                    // after the side's runtime
  std::chrono::seconds patience{30};  // for each answer
};

struct Plan {
  std::vector<Test> tests;  // the most telling first
  Contest kernels;
};

/// Leaves out the tests of other drivers than that device's.
Plan readPlan(const std::filesystem::path& kit, const std::string& device);

}  // namespace anywarp::kit
