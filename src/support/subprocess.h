#pragma once

#include <unistd.h>

#include <optional>
#include <string>
#include <vector>

namespace anywarp {

/// Another program to run. Each of its streams is one of our descriptors, or kNowhere.
struct Subprocess {
  static constexpr int kNowhere = -1;

  /// Waits for it, and returns its status as a shell gives it. Returns nothing if it could not
  /// be started, with the cause in errno.
  std::optional<int> run() const;
  /// Replaces this process, whose streams it keeps. Returns only on failure.
  void become() const;

  std::vector<std::string> arguments;  // with its name first
  std::string file;                    // if that name is not to be looked up
  int input = STDIN_FILENO;
  int output = STDOUT_FILENO;
  int errors = STDERR_FILENO;
};

}  // namespace anywarp
