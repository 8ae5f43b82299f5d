#include "device/registry/listing.h"

#include <span>

#include "device/registry/choice.h"
#include "device/registry/drivers.h"
#include "device/registry/request.h"
#include "support/settings.h"

namespace anywarp {
namespace {

std::span<const Driver* const> listedDrivers() {
  return deviceRequest().wantsHost() ? std::span<const Driver* const>() : acceleratorDrivers();
}

std::string describeChoice(const DeviceChoice& choice) {
  const Adapter& adapter = choice.adapter;
  const uint32_t capability = settings().computeCapability;
  return formatted("{} ({}; {}; {} MiB; compute capability {}.{})", adapter.name,
                   choice.driver->name(), adapter.details, adapter.memoryBytes >> 20,
                   capability / 10, capability % 10);
}

std::string describeAdapter(const Driver& driver, const Adapter& adapter) {
  std::string text = formatted("  {}: {} ({}; {} MiB)\n", spellRequest(driver, adapter),
                               adapter.name, adapter.details, adapter.memoryBytes >> 20);
  const auto addLine = [&](std::string_view line) { text += formatted("    {}\n", line); };
  if (!adapter.obstacle.empty()) {
    addLine("unusable: " + adapter.obstacle);
    return text;
  }
  addLine(adapter.summary);
  if (adapter.kind == AdapterKind::Software) {
    addLine("runs in software, so auto never takes it");
  }
  for (const Shortcoming& shortcoming : adapter.shortcomings) {
    addLine(shortcoming.text);
  }
  return text;
}

}  // namespace

std::string describeDevices() {
  const DeviceChoice choice = chooseDevice();
  const std::string chosen = describeChoice(choice);
  std::string text;
  for (uint32_t number = 0; number < settings().deviceCount; ++number) {
    text += formatted("{}: {}\n", number, chosen);
  }
  if (!choice.passedOver.empty()) {
    text += formatted("\nPassed over: {}\n", choice.passedOver);
  }
  for (const Driver* driver : listedDrivers()) {
    const Survey survey = driver->survey();
    text += formatted("\n{}:{}{}\n", driver->title(), survey.failure.empty() ? "" : " ",
                      survey.failure);
    for (const Adapter& adapter : survey.adapters) {
      text += describeAdapter(*driver, driver->test(adapter));
    }
  }
  return text;
}

std::vector<std::string> workingAccelerators() {
  std::vector<std::string> requests;
  for (const Driver* driver : listedDrivers()) {
    for (const Adapter& adapter : driver->survey().adapters) {
      if (driver->test(adapter).obstacle.empty()) {
        requests.push_back(spellRequest(*driver, adapter));
      }
    }
  }
  return requests;
}

}  // namespace anywarp
