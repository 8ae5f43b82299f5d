// check-card: runs the tests and the benchmark on this machine's GPU, and writes a report.
#include <dlfcn.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>
#include <fstream>

#include "benchmark.h"
#include "support/error.h"
#include "support/scratch_folder.h"
#include "tests.h"

namespace anywarp::kit {
namespace {

namespace fs = std::filesystem;

struct Options {
  std::string device = access("/dev/kfd", F_OK) == 0 ? "amd" : "vulkan";
  fs::path report = "card-report.md";
  unsigned seconds = 450;
};

/// Whether NVIDIA's driver is installed, and has a GPU.
bool hasCuda() {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW);
  const auto initialize =
      reinterpret_cast<int (*)(unsigned)>(driver != nullptr ? dlsym(driver, "cuInit") : nullptr);
  return initialize != nullptr && initialize(0) == 0;
}

class Check {
 public:
  explicit Check(const Options& options) : options_(options), report_(options.report) {
    if (!report_) {
      fail(Status::OperatingSystem, "cannot write {}.", options.report.string());
    }
  }

  bool run() {
    std::vector<Side> sides{anywarpOn(options_.device, kit_, scratch_ / "cache"),
                            anywarpOn("cpu", kit_, scratch_ / "cache")};
    if (!describeMachine(sides.front())) {
      return false;
    }
    const bool compares = hasCuda();
    if (compares) {
      sides.push_back(nvidiasCuda());
    }
    // What a step leaves of its time goes to the next.
    std::puts("Testing anywarp");
    std::vector<TestRun> runs{runTests(plan_.tests, sides.front(), after(compares ? 0.45 : 0.6))};
    add("## Tests\n\n" + describeCounts(runs.back()));
    if (compares) {
      std::puts("Testing the tests, on NVIDIA's CUDA");
      runs.push_back(runTests(plan_.tests, sides.back(), after(0.7)));
      add(describeCounts(runs.back()) +
          "A test that fails there expects something other than what CUDA does.\n\n");
    }
    for (const TestRun& run : runs) {
      add(describeFailures(run));
    }
    std::puts("Timing kernels");
    const Timings timings = runBenchmark(plan_, sides, after(1));
    add("## Benchmark\n\nAbove 1, the first is faster.\n\n" + timings.table);

    const TestRun& ours = runs.front();
    const std::string summary = formatted(
        "{} tests passed, {} failed, and there was no time for {}. {} kernels failed. It took {} "
        "s.",
        ours.count(Verdict::Passed), ours.count(Verdict::Failed), ours.count(Verdict::NotRun),
        timings.failures, (Clock::now() - start_) / std::chrono::seconds(1));
    add("## Summary\n\n" + summary + "\n");
    std::printf("%s\nPlease attach %s to an issue.\n", summary.c_str(), options_.report.c_str());
    return ours.count(Verdict::Passed) == ours.outcomes.size() && timings.failures == 0;
  }

 private:
  Clock::time_point after(double share) const {
    return start_ + std::chrono::milliseconds(std::lround(1000 * share * options_.seconds));
  }

  /// A machine that a driver brings down still has what was found until then.
  void add(const std::string& text) { report_ << text << std::flush; }

  bool describeMachine(const Side& side) {
    const auto ask = [&](const char* word) {
      return Child({side.launcher.front(), word}, side.variables).finish(after(0.3));
    };
    const auto [status, devices] = ask("devices");
    utsname system{};
    uname(&system);
    add(formatted("# Card report\n\n````\n{}Linux {}\n\n{}````\n\n", ask("--version").output,
                  std::string_view(system.release), devices));
    std::fputs(devices.c_str(), stdout);
    return status == 0;
  }

  Options options_;
  std::ofstream report_;
  Clock::time_point start_ = Clock::now();
  fs::path kit_ = fs::read_symlink("/proc/self/exe").parent_path();
  Plan plan_ = readPlan(kit_, options_.device);
  ScratchFolder scratch_;
};

}  // namespace
}  // namespace anywarp::kit

int main(int argc, char** argv) try {
  anywarp::kit::Options options;
  CLI::App app("Runs anywarp's tests and benchmark on this machine's GPU, and writes a report.");
  app.option_defaults()->always_capture_default();
  app.add_option("--device", options.device, "As for anywarp run");
  app.add_option("--report", options.report, "Where the report goes");
  app.add_option("--seconds", options.seconds, "The time allowed")->check(CLI::PositiveNumber);
  CLI11_PARSE(app, argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return anywarp::kit::Check(options).run() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "check-card: %s\n", error.what());
  return 2;
}
