#include "support/settings.h"

#include <charconv>
#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

#include "support/device_settings.h"
#include "support/error.h"

namespace anywarp {
namespace {

std::optional<std::string_view> variable(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') {
    return std::nullopt;
  }
  return text;
}

void readText(const char* name, std::string& value) {
  if (const auto text = variable(name)) {
    value = *text;
  }
}

void readNumber(const char* name, uint32_t least, uint32_t most, uint32_t& value) {
  const auto text = variable(name);
  if (!text) {
    return;
  }
  const auto [end, problem] = std::from_chars(text->begin(), text->end(), value);
  if (problem != std::errc{} || end != text->end() || value < least || value > most) {
    fail(Status::InvalidSetting, "{} is '{}'. Use a whole number from {} to {}.", name, *text,
         least, most);
  }
}

template <typename Choice>
using Choices = std::initializer_list<std::pair<const char*, Choice>>;

template <typename Choice>
Choice choiceOf(const char* name, std::string_view text, Choices<Choice> choices) {
  std::string known;
  for (const auto& [spelling, choice] : choices) {
    if (text == spelling) {
      return choice;
    }
    known += known.empty() ? "" : ", ";
    known += spelling;
  }
  fail(Status::InvalidSetting, "{} is '{}'. Use one of: {}.", name, text, known);
}

template <typename Choice>
void readChoice(const char* name, Choices<Choice> choices, Choice& value) {
  if (const auto text = variable(name)) {
    value = choiceOf(name, *text, choices);
  }
}

void readSwitch(const char* name, bool& value) {
  readChoice(name, {{"0", false}, {"1", true}}, value);
}

}  // namespace

Settings readSettings() {
  Settings result;
  readText("ANYWARP_DEVICE", result.device);
  readNumber("ANYWARP_DEVICES", 1, 16, result.deviceCount);
  readNumber("ANYWARP_THREADS", 1, 4096, result.threads);
  readChoice("ANYWARP_ENGINE",
             {{"auto", EngineChoice::Auto},
              {"warp", EngineChoice::Warp},
              {"thread", EngineChoice::Thread}},
             result.engine);
  readChoice<uint32_t>(
      "ANYWARP_CAPABILITY",
      {{"7.0", 70}, {"7.5", 75}, {"8.0", 80}, {"8.6", 86}, {"8.7", 87}, {"8.9", 89}, {"9.0", 90}},
      result.computeCapability);
  readChoice("ANYWARP_LOG",
             {{"off", LogLevel::Off},
              {"error", LogLevel::Error},
              {"warning", LogLevel::Warning},
              {"info", LogLevel::Info},
              {"1", LogLevel::Info},
              {"debug", LogLevel::Debug}},
             result.log);
  readText("ANYWARP_CACHE_DIR", result.cacheDirectory);
  readNumber("ANYWARP_CACHE_MIB", 0, 1 << 20, result.cacheMebibytes);
  readText("ANYWARP_COMPILER", result.compiler);
  readText("ANYWARP_CPU", result.cpu);
  readText("ANYWARP_DISABLE", result.disabled);
  readText("ANYWARP_DUMP", result.dump);
  readNumber("ANYWARP_NCCL_TIMEOUT", 1, 1 << 24, result.ncclTimeoutSeconds);
  readSwitch("ANYWARP_CHECK", result.check);
  readSwitch("ANYWARP_DETERMINISTIC", result.deterministic);
  readSwitch("ANYWARP_PROFILE", result.profile);
  readText("ANYWARP_TRACE", result.trace);
  readText("ANYWARP_JOURNAL", result.journal);
  result.profile = result.profile || !result.trace.empty();
  result.engine = result.check ? EngineChoice::Thread : result.engine;
  return result;
}

DeviceSettings readDeviceSettings() {
  DeviceSettings result;
  const Settings general = readSettings();
  const std::string& device = general.device;
  constexpr std::string_view kNumbered = "vulkan:";
  if (uint32_t number = 0; device.starts_with(kNumbered)) {
    const char* last = device.data() + device.size();
    const auto [end, problem] = std::from_chars(device.data() + kNumbered.size(), last, number);
    result.vulkanNumber =
        problem == std::errc{} && end == last ? std::optional(number) : std::nullopt;
  }
  if (device == "vulkan" || result.vulkanNumber) {
    result.kind = DeviceKind::Vulkan;
  } else if (device == "cpu") {
    result.kind = DeviceKind::Cpu;
  } else if (device != "auto") {
    fail(Status::InvalidSetting, "ANYWARP_DEVICE is '{}'. Use one of: auto, cpu, vulkan, vulkan:N.",
         device);
  }
  if (general.check || general.deterministic) {
    if (result.kind == DeviceKind::Vulkan) {
      fail(Status::InvalidSetting, "ANYWARP_DEVICE is '{}', but --{} needs the CPU.", device,
           general.check ? "check" : "deterministic");
    }
    result.kind = DeviceKind::Cpu;
  }
  readText("ANYWARP_VULKAN_LOADER", result.vulkanLoader);
  readChoice("ANYWARP_VULKAN_FMA", {{"exact", true}, {"fast", false}}, result.exactFma);
  constexpr const char* kWithout = "ANYWARP_VULKAN_WITHOUT";
  for (std::string_view rest = variable(kWithout).value_or(""); !rest.empty();) {
    const std::string_view feature = rest.substr(0, rest.find(','));
    *choiceOf<bool*>(kWithout, feature,
                     {{"doubles", &result.withoutDoubles},
                      {"halves", &result.withoutHalves},
                      {"float-atomics", &result.withoutFloatAtomics},
                      {"fma", &result.withoutFma}}) = true;
    rest.remove_prefix(std::min(feature.size() + 1, rest.size()));
  }
  return result;
}

const DeviceSettings& deviceSettings() {
  static const DeviceSettings* const instance = new DeviceSettings(readDeviceSettings());
  return *instance;
}

const Settings& settings() {
  // Never destroyed: programs call CUDA from their own exit handlers.
  static const Settings* const instance = new Settings(readSettings());
  return *instance;
}

}  // namespace anywarp
