// Runs workloads one way, at compare.py's command. Each contestant is a process of its own, as the
// runtimes' libraries do not go together.
//
// Usage: contestant cuda|opencl|native FOLDER, where FOLDER holds KERNEL.ptx or KERNEL.cl.
// simulated_contestant has smaller workloads, and in place of opencl takes hsa, for KERNEL.co.
// Each line of input gets a line of numbers, or "error" and the reason:
//   load KERNEL    checks the results -> float operations, bytes, whether there is native code
//   time SECONDS   launches for about that long -> seconds for a launch
//   cold KERNEL    -> seconds from its code to the end of its first launch, of one block
//   block KERNEL   -> the three sizes of its block
//   ceilings       -> float operations and bytes in a second
#include <algorithm>
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>

#include "ceilings.h"
#include "runner.h"

namespace bench {
namespace {

class NativeRunner : public Runner {
 public:
  void upload(const Workload& workload) override { workload_ = &workload; }
  void compile(const std::string& /*kernel*/, const std::string& /*code*/) override {}
  void run() override { workload_->native(); }
  void download() override {}

 private:
  const Workload* workload_ = nullptr;
};

Workload workloadFor(std::string_view kernel) {
  for (const auto makers :
       {imageWorkloads(), integerWorkloads(), matrixWorkloads(), vectorWorkloads()}) {
    if (const auto maker = std::ranges::find(makers, kernel, &WorkloadMaker::kernel);
        maker != makers.end()) {
      Workload workload;
      maker->make(workload);
      return workload;
    }
  }
  throw std::runtime_error("there is no workload for " + std::string(kernel));
}

class Contestant {
 public:
  Contestant(std::string_view kind, std::string folder)
      : folder_(std::move(folder)), extension_(kind == "cuda" ? ".ptx" : ".cl") {
    if (kind == "native") {
      runner_ = std::make_unique<NativeRunner>();
    } else if (kind == "cuda") {
      runner_ = makeCudaRunner();
    } else if constexpr (kSimulated) {
      runner_ = makeHsaRunner();
      extension_ = ".co";
    } else {
      runner_ = makeOpenClRunner();
    }
  }

  std::vector<double> obey(const std::string& command, const std::string& operand) {
    if (command == "load") {
      return load(operand);
    }
    if (command == "time") {
      return {time(std::stod(operand))};
    }
    if (command == "cold") {
      workload_ = workloadFor(operand);
      workload_.grid = {1, 1, 1};
      return {firstLaunch(operand)};
    }
    if (command == "block") {
      const auto block = workloadFor(operand).block;
      return {block.begin(), block.end()};
    }
    if (command == "ceilings") {
      return {peakFloatOperationsPerSecond(), peakBytesPerSecond()};
    }
    throw std::runtime_error("unknown command " + command);
  }

 private:
  double firstLaunch(const std::string& kernel) {
    std::ostringstream code;
    code << std::ifstream(folder_ + "/" + kernel + extension_).rdbuf();
    runner_->upload(workload_);
    return secondsFor([&] {
      runner_->compile(kernel, code.str());
      runner_->run();
    });
  }

  std::vector<double> load(const std::string& kernel) {
    workload_ = workloadFor(kernel);
    firstLaunch(kernel);
    runner_->download();
    if (const std::string problem = workload_.check(); !problem.empty()) {
      throw std::runtime_error(problem);
    }
    return {workload_.floatOperations, workload_.bytesMoved, workload_.native ? 1.0 : 0.0};
  }

  /// The quickest launch; but the median of very short ones, where the quickest is a fluke.
  double time(double budget) {
    constexpr size_t kMany = 1000;
    std::vector<double> times;
    while (times.size() < 2 || budget > 0) {
      times.push_back(secondsFor([&] { runner_->run(); }));
      budget -= times.back();
    }
    std::ranges::sort(times);
    return times[times.size() > kMany ? times.size() / 2 : 0];
  }

  std::string folder_;
  const char* extension_;
  std::unique_ptr<Runner> runner_;
  Workload workload_;
};

/// Returns whether every command succeeded.
bool serve(Contestant& contestant) {
  bool succeeded = true;
  for (std::string line; std::getline(std::cin, line); std::cout << '\n' << std::flush) {
    std::string command;
    std::string operand;
    std::istringstream(line) >> command >> operand;
    try {
      for (const double number : contestant.obey(command, operand)) {
        std::cout << number << ' ';
      }
    } catch (const std::exception& error) {
      std::string reason = error.what();
      std::ranges::replace(reason, '\n', ' ');
      std::cout << "error " << reason;
      succeeded = false;
    }
  }
  return succeeded;
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) try {
  if (argc != 3) {
    throw std::runtime_error("usage: contestant cuda|opencl|native FOLDER");
  }
  bench::Contestant contestant(argv[1], argv[2]);
  return bench::serve(contestant) ? 0 : 1;
} catch (const std::exception& error) {
  std::cout << "error " << error.what() << '\n';
  return 1;
}
