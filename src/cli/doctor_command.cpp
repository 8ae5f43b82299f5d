#include <gnu/libc-version.h>
#include <sys/utsname.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <fstream>

#include "cli/commands.h"
#include "cli/launch.h"
#include "compilation/kernel_cache.h"
#include "device/registry/drivers.h"
#include "device/registry/listing.h"
#include "support/file.h"
#include "support/settings.h"

namespace anywarp::cli {
namespace {

constexpr std::array kParts{
    "libanywarp-loader.so", "libanywarp.so",       "libcuda.so.1",
    "libcudart.so.12",      "libcudart.so.13",     "libnvrtc.so.13",
    "anywarp-compile",      "anywarp-probe",       "anywarp-trial",
    "toolkit/bin/ptxas",    "anywarp-nvcc",        "bin/nvidia-smi",
    "libcudart.so.11.0",    "static-runtimes.txt", "rocr/libhsa-runtime64.so.1"};
constexpr std::array kMathParts{"libanywarp-math.so", "libcublas.so.12", "libcublas.so.13",
                                "libcudnn.so.9", "onednn/libawnn.so.3"};
constexpr std::array kCollectiveParts{"libnccl.so.2", "anywarp-collectives"};

constexpr std::array kTellingVariables{"ANYWARP_", "CUDA_", "NCCL_",    "UCX_",
                                       "UCC_",     "LD_",   "OPENBLAS_"};

using Variables = std::initializer_list<std::pair<const char*, std::string>>;

void printFact(std::string_view label, std::string_view text) {
  std::puts(formatted("{:<15}{}", label, text).c_str());
}

std::string distribution() {
  constexpr std::string_view kKey = "PRETTY_NAME=";
  std::ifstream file("/etc/os-release");
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with(kKey)) {
      std::erase(line, '"');
      return line.substr(kKey.size());
    }
  }
  return "an unknown distribution";
}

bool isTelling(std::string_view variable) {
  const auto starts = [&](std::string_view prefix) { return variable.starts_with(prefix); };
  return std::ranges::any_of(kTellingVariables, starts) ||
         std::ranges::any_of(drivers(), [&](const Driver* driver) {
           return std::ranges::any_of(driver->tellingVariables(), starts);
         });
}

void describeSystem() {
  utsname system{};
  uname(&system);
  printFact("version", "anywarp " ANYWARP_VERSION);
  printFact("system", formatted("{}; {} {} {}; glibc {}", distribution(), system.sysname,
                                system.release, system.machine, gnu_get_libc_version()));
  printFact("installation", installationFolder());
  const KernelCache::Usage usage = userCache().usage();
  printFact("cache", formatted("{}; {} entries, {} of {} MiB", userCacheFolder(), usage.entries,
                               usage.bytes >> 20, settings().cacheMebibytes));
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (isTelling(*entry)) {
      printFact("variable", *entry);
    }
  }
  try {
    std::printf("\nDevices:\n%s\n", describeDevices().c_str());
  } catch (const Error& error) {
    std::printf("\nDevices: %s\n\n", error.what());
  }
}

/// Runs a part of anywarp-trial as `anywarp run` would, and returns what went wrong.
std::string runTrial(const char* part, Variables variables) {
  constexpr unsigned kPatienceSeconds = 120;
  std::array<int, 2> ends{};
  std::fflush(stdout);
  const pid_t child = pipe(ends.data()) == 0 ? fork() : -1;
  if (child < 0) {
    return formatted("cannot start a process: {}", std::strerror(errno));
  }
  if (child == 0) {
    dup2(ends[1], STDERR_FILENO);
    for (const auto& [name, value] : variables) {
      setenv(name, value.c_str(), 1);
    }
    alarm(kPatienceSeconds);
    const std::string command = ownFolder() + "/anywarp";
    const std::string trial = installationFolder() + "/anywarp-trial";
    execl(command.c_str(), "anywarp", "run", "--log=error", "--", trial.c_str(), part, nullptr);
    _exit(kCannotExecute);
  }
  close(ends[1]);
  const File errors(ends[0]);
  std::string text;
  while (const std::optional<std::string> letter = errors.read(1)) {
    text += *letter == "\n" ? "\n         " : *letter;
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (status == 0) {
    return "";
  }
  return text + (WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                     : formatted("exit status {}", WEXITSTATUS(status)));
}

class Examination {
 public:
  bool passed() const { return passed_; }

  void record(std::string_view subject, const std::string& problem) {
    passed_ = passed_ && problem.empty();
    std::puts((problem.empty() ? formatted("ok       {}", subject)
                               : formatted("FAILED   {}\n         {}", subject, problem))
                  .c_str());
  }

  /// Returns whether they are all there. A build for the demo has none of the optional ones.
  bool checkFiles(std::string_view subject, std::span<const char* const> names, bool optional) {
    std::string missing;
    size_t count = 0;
    for (const char* name : names) {
      if (access((installationFolder() + "/" + name).c_str(), R_OK) != 0) {
        missing += formatted("{}{}", count++ == 0 ? "" : ", ", name);
      }
    }
    if (optional && count == names.size()) {
      std::puts(formatted("absent   {}; `./dev build` adds them", subject).c_str());
    } else {
      record(subject,
             count == 0 ? "" : formatted("cannot read {}. Install anywarp again.", missing));
    }
    return count == 0;
  }

 private:
  bool passed_ = true;
};

}  // namespace

int doctorCommand() {
  describeSystem();
  Examination examination;
  examination.checkFiles("the files of the runtime", kParts, false);
  const bool hasMath = examination.checkFiles("the files of the math libraries", kMathParts, true);
  const bool hasCollectives = examination.checkFiles("the files of NCCL", kCollectiveParts, true);
  if (settings().cacheMebibytes != 0) {
    examination.record("the cache can be written", userCache().obstacleToWriting());
  }
  const std::string host(hostDriver().name());
  // Without the cache, so that the compiler is tried too.
  for (const char* engine : {"warp", "thread"}) {
    examination.record(formatted("{}: kernels on the {} engine", host, engine),
                       runTrial("kernels", {{"ANYWARP_DEVICE", host},
                                            {"ANYWARP_ENGINE", engine},
                                            {"ANYWARP_CACHE_MIB", "0"}}));
  }
  examination.record(host + ": kernels through the cache",
                     runTrial("kernels", {{"ANYWARP_DEVICE", host}}));
  std::vector<std::string> devices{host};
  for (const std::string& device : workingAccelerators()) {
    examination.record(device + ": kernels", runTrial("kernels", {{"ANYWARP_DEVICE", device}}));
    devices.push_back(device);
  }
  for (const std::string& device : devices) {
    if (hasMath) {
      examination.record(device + ": cuBLAS", runTrial("blas", {{"ANYWARP_DEVICE", device}}));
    }
    if (hasCollectives) {
      examination.record(device + ": NCCL", runTrial("nccl", {{"ANYWARP_DEVICE", device},
                                                              {"NCCL_SOCKET_IFNAME", "=lo"}}));
    }
  }
  std::puts(examination.passed() ? "\nAll is well." : "\nSome checks failed.");
  return examination.passed() ? 0 : 1;
}

}  // namespace anywarp::cli
