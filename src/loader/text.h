// Strings without allocation or exceptions.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace anywarp::loader {

/// What does not fit is cut off.
template <size_t kCapacity>
class BasicText {
 public:
  constexpr BasicText() = default;

  BasicText(std::initializer_list<std::string_view> parts) {
    for (const std::string_view part : parts) {
      append(part);
    }
  }

  void clear() {
    std::fill_n(bytes_.begin(), size_, '\0');
    size_ = 0;
  }

  void append(std::string_view part) {
    for (size_t index = 0; index < part.size() && !isFull(); ++index) {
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

  bool isFull() const { return size_ + 1 == kCapacity; }
  std::string_view view() const { return {bytes_.data(), size_}; }
  const char* terminated() const { return bytes_.data(); }

 private:
  std::array<char, kCapacity> bytes_{};
  size_t size_ = 0;
};

/// Long enough for a path.
using Text = BasicText<4096>;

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
