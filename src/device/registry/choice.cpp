#include "device/registry/choice.h"

#include <algorithm>
#include <functional>
#include <optional>
#include <string>

#include "device/registry/drivers.h"
#include "device/registry/request.h"
#include "support/log.h"
#include "support/settings.h"

namespace anywarp {
namespace {

/// Gathers adapters, and the reasons why they cannot be used.
class Candidates {
 public:
  void add(const Driver& driver, AdapterKind least, std::optional<uint32_t> number) {
    Survey survey = driver.survey();
    if (!survey.failure.empty()) {
      noteObstacle(survey.failure);
    }
    std::ranges::stable_sort(survey.adapters, std::greater(), &Adapter::memoryBytes);
    for (Adapter& adapter : survey.adapters) {
      sawAny_ |= adapter.kind >= least;
      if (adapter.kind >= least && number.value_or(adapter.number) == adapter.number) {
        candidates_.push_back({&driver, std::move(adapter)});
      }
    }
  }

  /// Tests them by their kind, then in their drivers' order, then by their memory.
  std::optional<DeviceChoice> firstThatWorks(bool mustOutrunHost) {
    std::ranges::stable_sort(candidates_, std::greater(),
                             [](const DeviceChoice& each) { return each.adapter.kind; });
    for (const DeviceChoice& candidate : candidates_) {
      const Driver* driver = candidate.driver;
      Adapter tested = driver->test(candidate.adapter);
      if (tested.obstacle.empty() && mustOutrunHost) {
        if (const double speed = driver->speedAgainstHost(tested).value_or(1); speed < 1) {
          tested.obstacle =
              formatted("it measured {:.2f} times as fast as {}, and --device {} takes it anyway",
                        speed, hostDriver().title(), spellRequest(*driver, tested));
        }
      }
      if (tested.obstacle.empty()) {
        return {{driver, std::move(tested), obstacles_}};
      }
      noteObstacle(formatted("{}: {}.", tested.name, tested.obstacle));
    }
    return std::nullopt;
  }

  const std::string& obstacles() const { return obstacles_; }
  bool sawAny() const { return sawAny_; }

 private:
  void noteObstacle(std::string_view sentence) {
    obstacles_.append(obstacles_.empty() ? "" : " ").append(sentence);
  }

  std::vector<DeviceChoice> candidates_;
  std::string obstacles_;
  bool sawAny_ = false;
};

DeviceChoice chooseHost() { return {&hostDriver(), hostDriver().survey().adapters.front()}; }

DeviceChoice chooseRequested(const DeviceRequest& request) {
  Candidates candidates;
  candidates.add(*request.driver, AdapterKind::Software, request.number);
  if (std::optional<DeviceChoice> choice = candidates.firstThatWorks(/*mustOutrunHost=*/false)) {
    return *std::move(choice);
  }
  fail(Status::InvalidSetting, "ANYWARP_DEVICE is '{}', but {} See `anywarp devices`.",
       settings().device,
       candidates.obstacles().empty() ? "there is no such device." : candidates.obstacles());
}

DeviceChoice chooseAutomatically() {
  Candidates candidates;
  for (const Driver* driver : acceleratorDrivers()) {
    if (driver->mayHaveDevices()) {
      candidates.add(*driver, AdapterKind::Other, std::nullopt);
    }
  }
  if (std::optional<DeviceChoice> choice = candidates.firstThatWorks(/*mustOutrunHost=*/true)) {
    return *std::move(choice);
  }
  DeviceChoice host = chooseHost();
  if (candidates.sawAny()) {
    host.passedOver = candidates.obstacles();
  } else if (!candidates.obstacles().empty()) {
    logLine(LogLevel::Info, "running on {}: {}", hostDriver().title(), candidates.obstacles());
  }
  return host;
}

/// By default it speaks up where there was a choice to make, or results may differ.
void announce(const DeviceChoice& choice) {
  if (choice.driver == &hostDriver()) {
    if (!choice.passedOver.empty()) {
      logLine(LogLevel::Warning, "running on {}. {}", hostDriver().title(), choice.passedOver);
    }
    return;
  }
  const std::vector<Shortcoming>& shortcomings = choice.adapter.shortcomings;
  std::string remarks;
  for (const Shortcoming& shortcoming : shortcomings) {
    if (shortcoming.serious || logEnabled(LogLevel::Info)) {
      remarks += "; " + shortcoming.text;
    }
  }
  const bool matters = !deviceRequest().wantsAccelerator() ||
                       std::ranges::any_of(shortcomings, &Shortcoming::serious);
  logLine(matters ? LogLevel::Warning : LogLevel::Info, "running on {}, through {}{}",
          choice.adapter.name, choice.driver->title(), remarks);
}

std::vector<Device*> openChoice(const DeviceChoice& choice) {
  Device* fallback =
      choice.driver != &hostDriver() ? hostDriver().open({}, 1, nullptr).front() : nullptr;
  std::vector<Device*> devices =
      choice.driver->open(choice.adapter, settings().deviceCount, fallback);
  announce(choice);
  return devices;
}

std::vector<Device*> createDevices() {
  const DeviceChoice choice = chooseDevice();
  try {
    return openChoice(choice);
  } catch (const Error& error) {
    if (choice.driver == &hostDriver() || deviceRequest().wantsAccelerator()) {
      throw;
    }
    logLine(LogLevel::Warning, "running on {}, because {}", hostDriver().title(), error.what());
  }
  return openChoice(chooseHost());
}

}  // namespace

DeviceChoice chooseDevice() {
  const DeviceRequest& request = deviceRequest();
  if (request.wantsAccelerator()) {
    return chooseRequested(request);
  }
  // Whoever asks for one of the host's engines means the host.
  const bool meansHost = request.wantsHost() || settings().engine != EngineChoice::Auto;
  return meansHost ? chooseHost() : chooseAutomatically();
}

void checkDeviceChoice() {
  if (deviceRequest().wantsAccelerator()) {
    chooseRequested(deviceRequest());
  }
}

std::vector<Device*> openDevices() {
  // Never destroyed: programs call CUDA from their own exit handlers.
  static const auto* const devices = new std::vector<Device*>(createDevices());
  return *devices;
}

}  // namespace anywarp
