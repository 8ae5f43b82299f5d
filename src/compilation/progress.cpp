#include "compilation/progress.h"

#include <unistd.h>

#include <atomic>
#include <cmath>

#include "support/log.h"

namespace anywarp {
namespace {

constexpr double kSecondsBetweenLines = 5;
constexpr double kUsualBytesPerSecond = 400'000;

std::atomic<uint32_t> kernelsCompiled;
/// Compilations that overlap count once.
std::atomic<double> secondsSpent;
std::atomic<std::chrono::steady_clock::time_point> countedUntil;
std::atomic<double> secondsAtNextLine = 1;

}  // namespace

// Whole lines, since one that is redrawn would wipe out what the program is writing.
CompileProgress::CompileProgress(size_t sourceBytes) {
  const double expected = secondsSpent + sourceBytes / kUsualBytesPerSecond;
  const uint32_t number = ++kernelsCompiled;
  // A log file gets a few lines in all, each after three times as long.
  const bool isWatched = isatty(STDERR_FILENO) != 0;
  if (expected >= secondsAtNextLine && (isWatched || expected >= kSecondsBetweenLines)) {
    secondsAtNextLine = isWatched ? secondsSpent + kSecondsBetweenLines : 3 * expected;
    logLine(LogLevel::Warning, "compiling kernel {}, after {:.0f} s. Each is compiled only once.",
            number, secondsSpent.load());
  }
}

void CompileProgress::silence() { secondsAtNextLine = INFINITY; }

CompileProgress::~CompileProgress() {
  const auto now = std::chrono::steady_clock::now();
  secondsSpent +=
      std::chrono::duration<double>(now - std::max(start_, countedUntil.exchange(now))).count();
}

}  // namespace anywarp
