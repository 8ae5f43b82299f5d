#pragma once

#include <span>

namespace anywarp::cli {

inline constexpr int kUsageError = 2;

/// Runs the command that main()'s arguments name, and returns its exit status. Throws
/// Status::InvalidSetting if they are wrong.
int runCommandLine(std::span<char*> arguments);

}  // namespace anywarp::cli
