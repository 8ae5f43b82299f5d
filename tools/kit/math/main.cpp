// Runs products and decompositions through one vendor's libraries.
//
// Usage: math cuda|rocm [PROBLEM...]
// It checks each problem that is named. Without any it answers lines, as bench/contestant.cpp does:
//   open           -> 0, if the libraries are there and have a device
//   load PROBLEM   checks the results -> 0
//   time SECONDS   calls for about that long, and checks again -> seconds for the quickest call
#include <iostream>
#include <optional>
#include <span>
#include <stdexcept>

#include "trial.h"

namespace anywarp::kit {
namespace {

class MathContestant {
 public:
  explicit MathContestant(std::unique_ptr<Library> library) : library_(std::move(library)) {}

  void load(const std::string& name) {
    trial_.emplace(*library_, Problem(name));
    trial_->run();
    trial_->check();
  }

  double time(double budget) {
    double quickest = trial_.value().run();
    for (double spent = quickest; spent < budget;) {
      const double seconds = trial_->run();
      quickest = std::min(quickest, seconds);
      spent += seconds;
    }
    trial_->check();
    return quickest;
  }

  void serve() {
    for (std::string line; std::getline(std::cin, line);) {
      const std::string operand = line.substr(line.find(' ') + 1);
      if (line.starts_with("load ")) {
        load(operand);
      } else if (line != "open" && !line.starts_with("time ")) {
        throw std::runtime_error("unknown command " + line);
      }
      const double answer = line.starts_with("time ") ? time(std::stod(operand)) : 0;
      std::cout << answer << '\n' << std::flush;
    }
  }

 private:
  std::unique_ptr<Library> library_;
  std::optional<Trial> trial_;
};

}  // namespace
}  // namespace anywarp::kit

int main(int argc, char** argv) try {
  using namespace anywarp::kit;
  const std::string_view vendor = argc > 1 ? argv[1] : "";
  if (vendor != "cuda" && vendor != "rocm") {
    throw std::runtime_error("usage: math cuda|rocm [PROBLEM...]");
  }
  MathContestant contestant(vendor == "cuda" ? openCuda() : openRocm());
  for (const char* problem : std::span(argv + 2, argc - 2)) {
    std::cout << problem << '\n' << std::flush;
    contestant.load(problem);
  }
  if (argc == 2) {
    contestant.serve();
  }
  return 0;
} catch (const std::exception& error) {
  std::cout << "error " << error.what() << '\n';
  return 1;
}
