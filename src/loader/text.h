// Strings without allocation or exceptions.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace anywarp::loader {

/// Long enough for a path. What does not fit is cut off.
class Text {
 public:
  constexpr Text() = default;

  Text(std::initializer_list<std::string_view> parts) {
    for (const std::string_view part : parts) {
      append(part);
    }
  }

  void append(std::string_view part) {
    for (size_t index = 0; index < part.size() && size_ + 1 < bytes_.size(); ++index) {
      bytes_[size_++] = part[index];
    }
  }

  void appendNumber(uint64_t number) {
    if (number >= 10) {
      appendNumber(number / 10);
    }
    const char digit = static_cast<char>('0' + number % 10);
    append({&digit, 1});
  }

  std::string_view view() const { return {bytes_.data(), size_}; }
  const char* terminated() const { return bytes_.data(); }

 private:
  std::array<char, 4096> bytes_{};
  size_t size_ = 0;
};

constexpr std::string_view prefixOf(std::string_view text, size_t count) {
  text.remove_suffix(text.size() - std::min(count, text.size()));
  return text;
}

constexpr std::string_view withoutPrefix(std::string_view text, size_t count) {
  text.remove_prefix(std::min(count, text.size()));
  return text;
}

constexpr bool startsWith(std::string_view text, std::string_view start) {
  return prefixOf(text, start.size()) == start;
}

}  // namespace anywarp::loader
