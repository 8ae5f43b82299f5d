#include "support/variables.h"

#include <algorithm>
#include <charconv>
#include <cstdlib>
#include <ranges>
#include <vector>

namespace anywarp {
namespace {

std::vector<std::string_view> wordsOf(const char* name) {
  std::vector<std::string_view> words;
  for (const auto word : std::views::split(variableText(name).value_or(""), ',')) {
    if (!word.empty()) {
      words.emplace_back(word.begin(), word.end());
    }
  }
  return words;
}

}  // namespace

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

void readNames(const char* name, std::initializer_list<std::span<const std::string_view>> known,
               std::string& value) {
  const auto all = std::views::join(std::span(known));
  for (const std::string_view word : wordsOf(name)) {
    if (std::ranges::count(all, word) == 0) {
      std::string choices;
      for (const std::string_view each : all) {
        choices += formatted("{}{}", choices.empty() ? "" : ", ", each);
      }
      fail(Status::InvalidSetting, "{} has the unknown name '{}'. Use any of: {}.", name, word,
           choices);
    }
  }
  readText(name, value);
}

void readFlags(const char* name, Spellings<bool*> flags) {
  for (const std::string_view word : wordsOf(name)) {
    *meaningOf(name, word, flags) = true;
  }
}

}  // namespace anywarp
