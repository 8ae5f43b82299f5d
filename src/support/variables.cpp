#include "support/variables.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>

namespace anywarp {

std::optional<std::string_view> variableText(const char* name) {
  const char* text = std::getenv(name);
  if (text == nullptr || *text == '\0') {
    return std::nullopt;
  }
  return text;
}

void readText(const char* name, std::string& value) {
  if (const auto text = variableText(name)) {
    value = *text;
  }
}

void readNumber(const char* name, uint32_t least, uint32_t most, uint32_t& value) {
  const auto text = variableText(name);
  if (!text) {
    return;
  }
  const auto [end, problem] = std::from_chars(text->begin(), text->end(), value);
  if (problem != std::errc{} || end != text->end() || value < least || value > most) {
    fail(Status::InvalidSetting, "{} is '{}'. Use a whole number from {} to {}.", name, *text,
         least, most);
  }
}

void readSwitch(const char* name, bool& value) {
  readChoice(name, {{"0", false}, {"1", true}}, value);
}

void readFlags(const char* name, Spellings<bool*> flags) {
  for (std::string_view rest = variableText(name).value_or(""); !rest.empty();) {
    const std::string_view word = rest.substr(0, rest.find(','));
    *meaningOf(name, word, flags) = true;
    rest.remove_prefix(std::min(word.size() + 1, rest.size()));
  }
}

}  // namespace anywarp
