#include "device/gpu/probe.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <optional>

#include "compilation/compiler_process.h"
#include "compilation/kernel_cache.h"
#include "compilation/worker_process.h"
#include "device/gpu/gpu_device.h"
#include "support/bytes.h"
#include "support/client_watch.h"
#include "support/file.h"

namespace anywarp::gpu {
namespace {

/// The answer is a Survey: of all adapters, or of the one that has been tested.
struct ProbeRequest {
  std::string driver;
  bool tests = false;
  uint32_t number = 0;

  void fields(auto& visit) { visit(driver, tests, number); }
};

std::string probePath() { return installationFolder() + "/anywarp-probe"; }

/// Changes when the probe's answers may: with the hardware, the drivers or their settings.
std::string circumstancesOf(const GpuDriver& driver) {
  auto [prefixes, files] = driver.dependencies();
  prefixes.emplace_back("LD_LIBRARY_PATH=");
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
    facts.push_back(
        formatted("{} {} {}", node, status.st_mtim.tv_sec, access(node.c_str(), R_OK | W_OK)));
  }
  std::ranges::sort(facts);
  return encode(facts);
}

Survey askProbe(const GpuDriver& driver, const ProbeRequest& request) {
  const CacheKey key = cacheKeyOf(circumstancesOf(driver), encode(request));
  if (const std::optional<CompiledKernel> known = userCache().find(key)) {
    return decode<Survey>(known->code);
  }
  std::optional<std::string> answer;
  try {
    answer = CompilerProcess(probePath(), LibraryPath::Kept).exchange(encode(request));
  } catch (const Error& error) {
    return {.failure = error.what()};
  }
  CompiledKernel entry{answer.value_or(
      encode(Survey{.failure = formatted("the {} driver crashed, or hung.", driver.title())}))};
  const auto survey = decode<Survey>(entry.code);
  // A self-test that could not run, say for lack of memory, may run next time.
  if (!answer || !request.tests || survey.failure.empty()) {
    userCache().store(key, entry);
  }
  return survey;
}

Survey answerRequest(const ProbeRequest& request, std::span<const Driver* const> drivers) {
  try {
    const auto named = std::ranges::find(drivers, request.driver, &Driver::name);
    require(named != drivers.end(), "the probe has the drivers of its client");
    const auto& driver = dynamic_cast<const GpuDriver&>(**named);
    std::vector<Adapter> adapters = driver.enumerate();
    if (!request.tests) {
      return {.adapters = std::move(adapters)};
    }
    Adapter& adapter = adapters.at(request.number);
    driver.selfTest(createDevice(driver.connect(adapter)), adapter);
    return {.adapters = {adapter}};
  } catch (const std::exception& error) {
    return {.failure = error.what()};
  }
}

}  // namespace

Survey probeAdapters(const GpuDriver& driver) {
  return askProbe(driver, {.driver = std::string(driver.name())});
}

Adapter probeSelfTest(const GpuDriver& driver, Adapter adapter) {
  Survey answer = askProbe(
      driver, {.driver = std::string(driver.name()), .tests = true, .number = adapter.number});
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
