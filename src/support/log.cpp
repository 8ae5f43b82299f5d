#include "support/log.h"

#include <unistd.h>

#include <cerrno>

#include "support/error.h"
#include "support/settings.h"

namespace anywarp {

bool logEnabled(LogLevel level) {
  try {
    return level <= settings().log;
  } catch (const Error&) {
    // The complaint about the bad setting must still get out.
    return level <= Settings{}.log;
  }
}

void writeLogLine(std::string_view message) {
  const std::string line = formatted("anywarp: {}\n", message);
  std::string_view rest = line;
  while (!rest.empty()) {
    const ssize_t written = ::write(STDERR_FILENO, rest.data(), rest.size());
    if (written < 0 && errno != EINTR) {
      return;
    }
    rest.remove_prefix(written < 0 ? 0 : written);
  }
}

}  // namespace anywarp
