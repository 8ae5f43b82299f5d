#pragma once

#include <span>

namespace anywarp::cli {

/// As env(1) has them.
enum ExitStatus { kOwnFailure = 125, kCannotExecute = 126, kNotFound = 127 };

/// Replaces this process with the program, under the loader, so that its streams, signals and exit
/// status need no passing on. Returns an exit status if that fails. A null follows `command`.
/// Where there is a report to make at the end, the program is a child instead.
int launch(std::span<char*> command);

}  // namespace anywarp::cli
