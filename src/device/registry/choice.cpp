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
      if (adapter.kind >= least && number.value_or(adapter.number) == adapter.number) {
        candidates_.push_back({&driver, std::move(adapter)});
      }
    }
  }

  /// Tests them by their kind, then in their drivers' order, then by their memory.
  std::optional<DeviceChoice> firstThatWorks() {
    std::ranges::stable_sort(candidates_, std::greater(),
                             [](const DeviceChoice& each) { return each.adapter.kind; });
    for (const auto& [driver, surveyed] : candidates_) {
      Adapter tested = driver->test(surveyed);
      if (tested.obstacle.empty()) {
        return {{driver, std::move(tested)}};
      }
      noteObstacle(formatted("{}: {}.", tested.name, tested.obstacle));
    }
    return std::nullopt;
  }

  const std::string& obstacles() const { return obstacles_; }

 private:
  void noteObstacle(std::string_view sentence) {
    obstacles_.append(obstacles_.empty() ? "" : " ").append(sentence);
  }

  std::vector<DeviceChoice> candidates_;
  std::string obstacles_;
};

DeviceChoice chooseHost() { return {&hostDriver(), hostDriver().survey().adapters.front()}; }

DeviceChoice chooseRequested(const DeviceRequest& request) {
  Candidates candidates;
  candidates.add(*request.driver, AdapterKind::Software, request.number);
  if (std::optional<DeviceChoice> choice = candidates.firstThatWorks()) {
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
  if (std::optional<DeviceChoice> choice = candidates.firstThatWorks()) {
    return *std::move(choice);
  }
  if (!candidates.obstacles().empty()) {
    logLine(LogLevel::Info, "running on {}: {}", hostDriver().title(), candidates.obstacles());
  }
  return chooseHost();
}

std::vector<Device*> openChoice(const DeviceChoice& choice) {
  return choice.driver->open(choice.adapter, settings().deviceCount);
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
