#include "nvcc/plan.h"

#include <algorithm>
#include <iomanip>
#include <sstream>

namespace anywarp::nvcc {
namespace {

/// A step's line, which is "#$" and a shell command with its paths in double quotes.
class Step {
 public:
  explicit Step(const std::string& line) : line_(line) {
    std::istringstream stream(line);
    for (std::string word; stream >> std::quoted(word);) {
      words_.push_back(word);
    }
  }

  bool runs(std::string_view tool) const {
    return words_.size() > 1 && words_[0] == "#$" &&
           std::string_view(words_[1]).substr(words_[1].rfind('/') + 1) == tool;
  }

  /// The architectures that follow a prefix.
  std::vector<std::string> architecturesAfter(std::string_view prefix) const {
    std::vector<std::string> found;
    for (size_t at = line_.find(prefix); at != std::string::npos; at = line_.find(prefix, at)) {
      at += prefix.size();
      found.push_back(line_.substr(at, line_.find_first_not_of("0123456789af", at) - at));
    }
    return found;
  }

  Plan::Cubin cubin() const {
    Plan::Cubin cubin;
    for (size_t index = 2; index < words_.size(); ++index) {
      const std::string& word = words_[index];
      const auto endsWord = [&](const char* ending) { return word.ends_with(ending); };
      if (words_[index - 1] == "-o") {
        cubin.path = word;
      } else if (!word.starts_with('-') &&
                 std::ranges::any_of(std::array{".ptx", ".cubin", ".fatbin", ".o", ".a"},
                                     endsWord)) {
        cubin.sources.push_back(word);
      }
    }
    return cubin;
  }

 private:
  std::string line_;
  std::vector<std::string> words_;
};

}  // namespace

Plan readPlan(std::string_view dryRun) {
  std::set<std::string> compiled;
  std::set<std::string> assembled;
  std::set<std::string> kept;
  std::vector<Plan::Cubin> assembledCubins;
  std::vector<Plan::Cubin> linkedCubins;
  bool makesFatbin = false;
  std::istringstream lines{std::string(dryRun)};
  for (std::string line; std::getline(lines, line);) {
    const Step step(line);
    const auto collect = [&](std::set<std::string>& architectures, std::string_view prefix) {
      std::ranges::copy(step.architecturesAfter(prefix),
                        std::inserter(architectures, architectures.end()));
    };
    if (step.runs("cicc")) {
      collect(compiled, " -arch compute_");
    } else if (step.runs("ptxas")) {
      collect(assembled, " -arch=sm_");
      assembledCubins.push_back(step.cubin());
    } else if (step.runs("nvlink")) {
      linkedCubins.push_back(step.cubin());
    } else if (step.runs("fatbinary")) {
      makesFatbin = true;
      collect(kept, "=kind=ptx,sm=");
    }
  }
  Plan plan;
  if (makesFatbin) {
    // With PTX for its input, nvcc compiles nothing.
    std::ranges::set_difference(
        compiled.empty() ? assembled : compiled, kept,
        std::inserter(plan.droppedArchitectures, plan.droppedArchitectures.end()));
  } else {
    plan.cubins = linkedCubins.empty() ? assembledCubins : linkedCubins;
  }
  return plan;
}

}  // namespace anywarp::nvcc
