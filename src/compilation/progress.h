#pragma once

#include <chrono>

namespace anywarp {

/// Lasts as long as one kernel compiles. Once compiling has become noticeable, it says so: every
/// few seconds to a terminal, and seldom to a log.
class CompileProgress {
 public:
  explicit CompileProgress(size_t sourceBytes);
  CompileProgress(const CompileProgress&) = delete;
  CompileProgress& operator=(const CompileProgress&) = delete;
  ~CompileProgress();

  /// For a caller that shows progress itself.
  static void silence();

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

}  // namespace anywarp
