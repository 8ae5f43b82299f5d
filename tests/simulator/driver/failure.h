#pragma once

#include <format>
#include <string_view>

namespace simulator {

/// What an ioctl throws to fail.
struct Refusal {
  int number;  // an errno
};

inline void refuseUnless(bool holds, int number) {
  if (!holds) {
    throw Refusal{number};
  }
}

/// Prints what the kernel's log would have.
void note(std::string_view message);

/// Ends the process, which has broken a rule that a card would not enforce.
[[noreturn]] void stopForMisuse(std::string_view message);

template <typename... Arguments>
void insist(bool holds, std::format_string<const Arguments&...> pattern,
            const Arguments&... arguments) {
  if (!holds) {
    stopForMisuse(std::vformat(pattern.get(), std::make_format_args(arguments...)));
  }
}

}  // namespace simulator
