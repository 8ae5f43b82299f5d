#include <algorithm>

#include "device/choice.h"
#include "device/cpu/cpu_device.h"
#include "device/device.h"
#include "device/vulkan/survey.h"
#include "device/vulkan/vulkan_device.h"
#include "support/device_settings.h"
#include "support/settings.h"

namespace anywarp {
namespace {

using vulkan::AdapterKind;

struct ChosenAdapter {
  uint32_t number;
  vulkan::Description description;
};

std::optional<ChosenAdapter> bestAdapter(AdapterKind least, std::string& obstacles) {
  const vulkan::Survey survey = vulkan::surveyAdapters();
  obstacles = survey.failure;
  std::vector<ChosenAdapter> candidates;
  for (uint32_t number = 0; number < survey.adapters.size(); ++number) {
    if (survey.adapters[number].kind >= least &&
        deviceSettings().vulkanNumber.value_or(number) == number) {
      candidates.push_back({number, survey.adapters[number]});
    }
  }
  std::ranges::stable_sort(candidates, std::greater(), [](const ChosenAdapter& each) {
    return std::pair(each.description.kind, each.description.memoryBytes);
  });
  for (ChosenAdapter& candidate : candidates) {
    candidate.description = vulkan::testAdapter(candidate.number, candidate.description);
    if (candidate.description.obstacle.empty()) {
      return candidate;
    }
    obstacles += formatted("{}{}: {}.", obstacles.empty() ? "" : " ", candidate.description.name,
                           candidate.description.obstacle);
  }
  return std::nullopt;
}

/// Nothing, for the CPU.
std::optional<ChosenAdapter> chooseAdapter() {
  std::string obstacles;
  if (deviceSettings().kind != DeviceKind::Vulkan) {
    // Whoever asks for one of the CPU's engines means the CPU.
    const bool mayUseGpu = deviceSettings().kind == DeviceKind::Auto &&
                           settings().engine == EngineChoice::Auto && vulkan::machineMayHaveGpu();
    std::optional<ChosenAdapter> chosen =
        mayUseGpu ? bestAdapter(AdapterKind::Other, obstacles) : std::nullopt;
    if (!chosen && !obstacles.empty()) {
      logLine(LogLevel::Info, "running on the CPU: {}", obstacles);
    }
    return chosen;
  }
  std::optional<ChosenAdapter> chosen = bestAdapter(AdapterKind::Software, obstacles);
  if (!chosen) {
    fail(Status::InvalidSetting, "ANYWARP_DEVICE is '{}', but {} See `anywarp devices`.",
         settings().device, obstacles.empty() ? "there is no such device." : obstacles);
  }
  return chosen;
}

Device* openAdapter(const ChosenAdapter& chosen) {
  const std::vector<vulkan::Description> found = vulkan::describeAdapters();
  if (chosen.number >= found.size() ||
      found[chosen.number].identity != chosen.description.identity) {
    fail(Status::NoDevice,
         "the Vulkan devices are not those that were tested: a driver has changed, or this program "
         "cannot load it. Delete the kernel cache, or use --device cpu.");
  }
  const vulkan::Traits& traits = chosen.description.traits;
  // Results that differ in ordinary digits deserve a word.
  const bool roundsTwice = !traits.hasFma(32) && !traits.correctsFma;
  logLine(roundsTwice ? LogLevel::Warning : LogLevel::Info, "running on {}, through Vulkan{}",
          chosen.description.name, vulkan::describeShortcomings(chosen.description, "; "));
  return vulkan::createDevice(chosen.number, traits).release();
}

std::vector<Device*> createDevices() {
  std::vector<Device*> devices(settings().deviceCount);
  if (const std::optional<ChosenAdapter> chosen = chooseAdapter()) {
    try {
      std::ranges::fill(devices, openAdapter(*chosen));
      return devices;
    } catch (const Error& error) {
      if (deviceSettings().kind == DeviceKind::Vulkan) {
        throw;
      }
      logLine(LogLevel::Warning, "running on the CPU, because {}", error.what());
    }
  }
  for (Device*& device : devices) {
    device = cpu::createDevice().release();
  }
  return devices;
}

std::string describeAdapter(uint32_t number, const vulkan::Description& description) {
  const std::string heading = formatted("  vulkan:{}: {} ({}; {} MiB)", number, description.name,
                                        description.driver, description.memoryBytes >> 20);
  if (!description.obstacle.empty()) {
    return formatted("{}\n    unusable: {}\n", heading, description.obstacle);
  }
  return formatted("{}\n    subgroups of {}, {} KiB of shared memory{}{}\n", heading,
                   description.traits.subgroupSize, description.sharedBytes >> 10,
                   description.kind == AdapterKind::Software
                       ? "\n    runs in software, so auto never takes it"
                       : "",
                   vulkan::describeShortcomings(description, "\n    "));
}

}  // namespace

std::vector<Device*> openDevices() {
  // Never destroyed: programs call CUDA from their own exit handlers.
  static const auto* const devices = new std::vector<Device*>(createDevices());
  return *devices;
}

void checkDeviceChoice() {
  if (deviceSettings().kind == DeviceKind::Vulkan) {
    chooseAdapter();
  }
}

std::string describeDevices() {
  const std::optional<ChosenAdapter> chosen = chooseAdapter();
  const std::unique_ptr<Device> host = chosen ? nullptr : cpu::createDevice();
  const std::string what =
      chosen ? formatted("{} (vulkan; {}; {} MiB", chosen->description.name,
                         chosen->description.driver, chosen->description.memoryBytes >> 20)
             : formatted("{} (cpu; {}; {} MiB", host->name(), cpu::describeCores(),
                         host->capabilities().memoryBytes >> 20);
  const uint32_t capability = settings().computeCapability;
  std::string text;
  for (uint32_t number = 0; number < settings().deviceCount; ++number) {
    text += formatted("{}: {}; compute capability {}.{})\n", number, what, capability / 10,
                      capability % 10);
  }
  if (deviceSettings().kind == DeviceKind::Cpu) {
    return text;
  }
  const vulkan::Survey survey = vulkan::surveyAdapters();
  text += formatted("\nVulkan:{}{}\n", survey.failure.empty() ? "" : " ", survey.failure);
  for (uint32_t number = 0; number < survey.adapters.size(); ++number) {
    text += describeAdapter(number, vulkan::testAdapter(number, survey.adapters[number]));
  }
  return text;
}

}  // namespace anywarp
