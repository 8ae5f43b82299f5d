// check-card: runs the tests and the benchmark on this machine's GPU, and writes a report.
#include <dlfcn.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <cstdio>
#include <fstream>

#include "benchmark.h"
#include "math_plan.h"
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
  Words parts{"tests", "kernels", "math"};
  int order = 1024;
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
    if (!describeMachine(ours_)) {
      return false;
    }
    if (wants("tests")) {
      test();
    }
    if (wants("kernels")) {
      timeKernels();
    }
    if (wants("math")) {
      testAndTimeMath();
    }
    const std::string summary = formatted(
        "{} tests passed, {} failed, and there was no time for {}. {} timings failed. It took {} "
        "s.",
        passed_, failed_, notRun_, failedTimings_,
        (Clock::now() - start_) / std::chrono::seconds(1));
    add("## Summary\n\n" + summary + "\n");
    std::printf("%s\nPlease attach %s to an issue.\n", summary.c_str(), options_.report.c_str());
    return failed_ + notRun_ + failedTimings_ == 0;
  }

 private:
  bool wants(const char* part) const { return std::ranges::count(options_.parts, part) != 0; }

  /// The deadline of a step that may take this share of what is left.
  Clock::time_point after(double share) const {
    const Clock::time_point now = Clock::now();
    const auto left = start_ + std::chrono::seconds(options_.seconds) - now;
    return now + std::chrono::duration_cast<Clock::duration>(share * left);
  }

  void testOurs(std::span<const Test> tests, Clock::time_point deadline) {
    const TestRun run = runTests(tests, ours_, deadline);
    passed_ += run.count(Verdict::Passed);
    failed_ += run.count(Verdict::Failed);
    notRun_ += run.count(Verdict::NotRun);
    add(describeCounts(run) + describeFailures(run));
  }

  void time(const Contest& contest, std::span<const Side> sides, Clock::time_point deadline) {
    const Timings timings = runBenchmark(contest, sides, deadline);
    failedTimings_ += timings.failures;
    add((sides.size() > 1 ? "Above 1, the first is faster.\n\n" : "") + timings.table);
  }

  void test() {
    const double share = wants("kernels") || wants("math") ? 0.5 : 1;
    const Clock::time_point end = after(share);
    std::puts("Testing anywarp");
    add("## Tests\n\n");
    testOurs(plan_.tests, hasCuda_ ? after(0.7 * share) : end);
    if (hasCuda_) {
      std::puts("Testing the tests, on NVIDIA's CUDA");
      const TestRun run = runTests(plan_.tests, nvidiasCuda(), end);
      add(describeCounts(run) +
          "A test that fails there expects something other than what CUDA does.\n\n" +
          describeFailures(run));
    }
  }

  void timeKernels() {
    std::vector sides{ours_, anywarpOn("cpu", kit_, scratch_ / "cache")};
    if (hasCuda_) {
      sides.push_back(nvidiasCuda());
    }
    std::puts("Timing kernels");
    add("## Benchmark\n\n");
    time(plan_.kernels, sides, after(wants("math") ? 0.35 : 1));
  }

  void testAndTimeMath() {
    std::puts("Testing the math libraries");
    add("## Math\n\n");
    testOurs(mathTests(kit_), after(0.4));
    std::puts("Timing the math libraries");
    const Contest contest = mathContest(kit_, options_.order);
    std::vector sides{ours_};
    for (const Side& vendor : {nvidiasCuda(), amdsRocm()}) {
      if (const std::string obstacle = obstacleTo(contest, vendor, after(0.2)); obstacle.empty()) {
        sides.push_back(vendor);
      } else {
        add(formatted("{} is left out: `{}`\n\n", vendor.name, obstacle));
      }
    }
    time(contest, sides, after(1));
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
  Side ours_ = anywarpOn(options_.device, kit_, scratch_ / "cache");
  bool hasCuda_ = hasCuda();
  size_t passed_ = 0;
  size_t failed_ = 0;
  size_t notRun_ = 0;
  size_t failedTimings_ = 0;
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
  app.add_option("--only", options.parts, "The parts to run")->check(CLI::IsMember(options.parts));
  app.add_option("--order", options.order, "Of the largest eigh and svd that are timed")
      ->check(CLI::Range(8, 4096));
  CLI11_PARSE(app, argc, argv);
  std::setvbuf(stdout, nullptr, _IOLBF, 0);
  return anywarp::kit::Check(options).run() ? 0 : 1;
} catch (const std::exception& error) {
  std::fprintf(stderr, "check-card: %s\n", error.what());
  return 2;
}
