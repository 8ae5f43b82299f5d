#pragma once

#include <sys/types.h>

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "support/file.h"

namespace anywarp::kit {

using Clock = std::chrono::steady_clock;
using Words = std::vector<std::string>;

/// Another program, which may hang. It is killed with this, and so is whatever it has started.
class Child {
 public:
  /// Its output and its errors come through one channel. `variables` are added to ours.
  Child(const Words& command, const Words& variables);
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;
  ~Child();

  void write(std::string_view text) const;
  /// Nothing at the end of its output, or at the deadline.
  std::optional<std::string> readLine(Clock::time_point deadline);

  struct Ending {
    std::optional<int> status;  // as a shell gives it; none if it was still running
    std::string output;
  };
  Ending finish(Clock::time_point deadline);

 private:
  bool readMore(Clock::time_point deadline);

  pid_t process_ = 0;
  File channel_;
  std::string unread_;
};

}  // namespace anywarp::kit
