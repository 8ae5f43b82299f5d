// Readers of environment variables. Each leaves `value` alone if the variable is unset or empty,
// and throws Status::InvalidSetting, naming the variable, if it is bad.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "support/error.h"

namespace anywarp {

/// Each spelling, and what it stands for.
template <typename Meaning>
using Spellings = std::initializer_list<std::pair<const char*, Meaning>>;

std::optional<std::string_view> variableText(const char* name);

template <typename Meaning>
Meaning meaningOf(const char* name, std::string_view text, Spellings<Meaning> spellings) {
  std::string known;
  for (const auto& [spelling, meaning] : spellings) {
    if (text == spelling) {
      return meaning;
    }
    known += known.empty() ? "" : ", ";
    known += spelling;
  }
  fail(Status::InvalidSetting, "{} is '{}'. Use one of: {}.", name, text, known);
}

template <typename Meaning>
void readChoice(const char* name, Spellings<Meaning> spellings, Meaning& value) {
  if (const auto text = variableText(name)) {
    value = meaningOf(name, *text, spellings);
  }
}

void readText(const char* name, std::string& value);
void readNumber(const char* name, uint32_t least, uint32_t most, uint32_t& value);
/// 0 or 1.
void readSwitch(const char* name, bool& value);
/// A list of names between commas, each of which must be in one of the `known` sets.
void readNames(const char* name, std::initializer_list<std::span<const std::string_view>> known,
               std::string& value);
/// Sets each flag that the variable lists, between commas.
void readFlags(const char* name, Spellings<bool*> flags);

}  // namespace anywarp
