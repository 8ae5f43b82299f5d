#include "cli/progress_bar.h"

#include <unistd.h>

#include <cstdio>

#include "device/host/resources.h"
#include "support/settings.h"

namespace anywarp::cli {

ProgressListener progressBar(std::string title) {
  static constexpr size_t kWidth = 30;
  const bool onTerminal = isatty(STDERR_FILENO) != 0;
  return [=, title = std::move(title), start = host::monotonicNanoseconds(),
          nextTime = onTerminal ? 0.1 : 1.0](double share) mutable {
    const double seconds = (host::monotonicNanoseconds() - start) / 1e9;
    if (onTerminal && share == 1) {
      std::fputs("\r\033[K", stderr);
    } else if (seconds >= nextTime && logEnabled(LogLevel::Warning)) {
      nextTime = seconds + (onTerminal ? 0.1 : 5);
      const std::string bar(static_cast<size_t>(share * kWidth), '#');
      std::fputs(formatted("anywarp: {} [{:<{}}] {:3.0f}%, {:.0f} s{}", title, bar, kWidth,
                           100 * share, seconds, onTerminal ? '\r' : '\n')
                     .c_str(),
                 stderr);
    }
  };
}

uint32_t workingThreads() {
  return settings().threads != 0 ? settings().threads : host::usableCores();
}

}  // namespace anywarp::cli
