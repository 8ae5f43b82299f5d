#include "plan.h"

#include <fstream>
#include <iterator>
#include <sstream>

#include "support/error.h"

namespace anywarp::kit {

/// A line is `kernel NAME`, or `any|anywarp|DRIVER GROUP NAME PROGRAM ARGUMENT...`.
Plan readPlan(const std::filesystem::path& kit, const std::string& device) {
  Plan plan{.kernels = {"Kernel", {}, kit / "bench/contestant", {kit / "bench"}}};
  std::ifstream file(kit / "plan.txt");
  for (std::string line; std::getline(file, line);) {
    std::istringstream fields(line);
    const Words words(std::istream_iterator<std::string>{fields}, {});
    if (words.at(0) == "kernel") {
      plan.kernels.entries.push_back(words.at(1));
      continue;
    }
    if (words[0] != "any" && words[0] != "anywarp" && !device.starts_with(words[0])) {
      continue;
    }
    Words command{kit / words.at(3)};
    command.insert(command.end(), words.begin() + 4, words.end());
    plan.tests.push_back({words[1], words[2], std::move(command), words[0] == "any"});
  }
  if (plan.tests.empty()) {
    fail(Status::FileNotFound, "cannot read {}. Unpack the whole kit.",
         (kit / "plan.txt").string());
  }
  return plan;
}

}  // namespace anywarp::kit
