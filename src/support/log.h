#pragma once

#include <string_view>

#include "support/format.h"

namespace anywarp {

enum class LogLevel { Off, Error, Warning, Info, Debug };

bool logEnabled(LogLevel level);

/// Writes "anywarp: MESSAGE" to standard error in one piece, so that threads do not interleave.
void writeLogLine(std::string_view message);

template <typename... Arguments>
void logLine(LogLevel level, std::format_string<const Arguments&...> pattern,
             const Arguments&... arguments) {
  if (logEnabled(level)) {
    writeLogLine(formatted(pattern, arguments...));
  }
}

}  // namespace anywarp
