#include "support/settings.h"

#include <charconv>
#include <cstdlib>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <utility>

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
void readChoice(const char* name, std::initializer_list<std::pair<const char*, Choice>> choices,
                Choice& value) {
  const auto text = variable(name);
  if (!text) {
    return;
  }
  std::string known;
  for (const auto& [spelling, choice] : choices) {
    if (*text == spelling) {
      value = choice;
      return;
    }
    known += known.empty() ? "" : ", ";
    known += spelling;
  }
  fail(Status::InvalidSetting, "{} is '{}'. Use one of: {}.", name, *text, known);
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
  return result;
}

const Settings& settings() {
  // Never destroyed: programs call CUDA from their own exit handlers.
  static const Settings* const instance = new Settings(readSettings());
  return *instance;
}

}  // namespace anywarp
