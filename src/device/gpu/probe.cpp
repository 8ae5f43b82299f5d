#include "device/gpu/probe.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "compilation/compiler_process.h"
#include "compilation/kernel_cache.h"
#include "compilation/worker_process.h"
#include "device/gpu/gpu_device.h"
#include "device/gpu/race.h"
#include "device/host/thread_pool.h"
#include "support/bytes.h"
#include "support/client_watch.h"
#include "support/file.h"

namespace anywarp::gpu {
namespace {

enum class Question : uint32_t { Adapters, SelfTest, Speed };

struct ProbeRequest {
  std::string driver;
  Question question = Question::Adapters;
  Adapter adapter;  // for the other two

  void fields(auto& visit) { visit(driver, question, adapter); }
};

/// All adapters, or the one that has been tested.
struct ProbeAnswer : Survey {
  uint64_t percentOfHost = 0;

  void fields(auto& visit) { visit(adapters, failure, percentOfHost); }
};

ProbeAnswer failedWith(std::string failure) { return {{.failure = std::move(failure)}}; }

std::string probePath() { return installationFolder() + "/anywarp-probe"; }

/// Changes when the probe's answers may: with the hardware, the drivers or their settings.
std::string circumstancesOf(const GpuDriver& driver) {
  auto [prefixes, files] = driver.dependencies();
  prefixes.insert(prefixes.end(), {"LD_LIBRARY_PATH=", "LD_PRELOAD="});
  files.insert(files.end(), {probePath(), "/etc/ld.so.cache"});
  std::vector<std::string> facts;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    for (const std::string_view prefix : prefixes) {
      if (std::string_view(*entry).starts_with(prefix)) {
        facts.emplace_back(*entry);
      }
    }
  }
  for (const std::string& path : files) {
    struct stat status{};
    stat(path.c_str(), &status);
    facts.push_back(formatted("{} {} {}", status.st_ino, status.st_size, status.st_ctim.tv_sec));
  }
  // A node is made anew at each boot.
  for (const std::string& node : driver.deviceNodes()) {
    struct stat status{};
    stat(node.c_str(), &status);
    facts.push_back(formatted("{} {} {} {}", node, status.st_ino, status.st_mtim.tv_sec,
                              access(node.c_str(), R_OK | W_OK)));
  }
  std::ranges::sort(facts);
  return encode(facts);
}

ProbeAnswer askProbe(const GpuDriver& driver, Question question, const Adapter& adapter = {}) {
  const std::string request = encode(ProbeRequest{std::string(driver.name()), question, adapter});
  const uint32_t rivals = question == Question::Speed ? host::ThreadPool::instance().threads() : 0;
  const CacheKey key = cacheKeyOf(circumstancesOf(driver) + std::to_string(rivals), request);
  if (const std::optional<CompiledKernel> known = userCache().find(key)) {
    return decode<ProbeAnswer>(known->code);
  }
  std::optional<std::string> reply;
  try {
    reply = CompilerProcess(probePath(), LibraryPath::Kept).exchange(request);
  } catch (const Error& error) {
    return failedWith(error.what());
  }
  CompiledKernel entry{reply.value_or(
      encode(failedWith(formatted("the {} driver crashed, or hung.", driver.title()))))};
  const auto answer = decode<ProbeAnswer>(entry.code);
  // Kernels that could not run, say for lack of memory, may run next time.
  if (!reply || question == Question::Adapters || answer.failure.empty()) {
    userCache().store(key, entry);
  }
  return answer;
}

ProbeAnswer answerRequest(ProbeRequest request, std::span<const Driver* const> drivers) {
  try {
    const auto named = std::ranges::find(drivers, request.driver, &Driver::name);
    require(named != drivers.end(), "the probe has the drivers of its client");
    const auto& driver = dynamic_cast<const GpuDriver&>(**named);
    if (request.question == Question::Adapters) {
      return {{.adapters = driver.enumerate()}};
    }
    Device& device = createDevice(driver.connect(request.adapter));
    if (request.question == Question::SelfTest) {
      driver.selfTest(device, request.adapter);
      return {{.adapters = {request.adapter}}};
    }
    Device& host = *drivers.front()->open({}, 1, nullptr).front();
    return {{}, static_cast<uint64_t>(100 * speedAgainst(device, host))};
  } catch (const std::exception& error) {
    return failedWith(error.what());
  }
}

}  // namespace

Survey probeAdapters(const GpuDriver& driver) {
  ProbeAnswer answer = askProbe(driver, Question::Adapters);
  return {std::move(answer.adapters), std::move(answer.failure)};
}

std::optional<double> probeSpeed(const GpuDriver& driver, const Adapter& adapter) {
  const ProbeAnswer answer = askProbe(driver, Question::Speed, adapter);
  return answer.failure.empty() ? std::optional(answer.percentOfHost / 100.0) : std::nullopt;
}

Adapter probeSelfTest(const GpuDriver& driver, Adapter adapter) {
  ProbeAnswer answer = askProbe(driver, Question::SelfTest, adapter);
  if (!answer.adapters.empty()) {
    return std::move(answer.adapters.front());
  }
  adapter.obstacle =
      "in the self-test, " + answer.failure.substr(0, answer.failure.find_last_not_of('.') + 1);
  return adapter;
}

bool serveProbe(std::span<const Driver* const> drivers) {
  constexpr unsigned kSecondsAllowed = 120;
  alarm(kSecondsAllowed);
  exitWhenClientLeaves();
  // Drivers and their layers write to standard output.
  const File channel(dup(STDOUT_FILENO));
  dup2(STDERR_FILENO, STDOUT_FILENO);
  const std::optional<std::string> request = receiveMessage(channel);
  return request &&
         sendMessage(channel, encode(answerRequest(decode<ProbeRequest>(*request), drivers)));
}

}  // namespace anywarp::gpu
