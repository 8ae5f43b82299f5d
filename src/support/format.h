#pragma once

#include <format>
#include <string>
#include <string_view>

namespace anywarp {

std::string formatErased(std::string_view pattern, std::format_args arguments);

/// std::format, with its machinery compiled once instead of in every file that calls it.
template <typename... Arguments>
std::string formatted(std::format_string<const Arguments&...> pattern,
                      const Arguments&... arguments) {
  return formatErased(pattern.get(), std::make_format_args(arguments...));
}

}  // namespace anywarp
