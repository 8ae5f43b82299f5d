#pragma once

#include <cstring>
#include <ranges>
#include <span>

#include "device/command.h"

namespace anywarp {

/// The aligned words of a launch's parameters. PTX does not say which of them are addresses.
inline auto addressesIn(std::span<const std::byte> parameters) {
  return std::views::iota(size_t{0}, parameters.size() / sizeof(Address)) |
         std::views::transform([parameters](size_t index) {
           Address word = 0;
           std::memcpy(&word, &parameters[index * sizeof word], sizeof word);
           return word;
         });
}

}  // namespace anywarp
