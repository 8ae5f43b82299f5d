#pragma once

#include <span>
#include <string>

namespace anywarp::cli {

struct Invocation {
  bool wantsHelp = false;
  std::span<char*> operands;  // followed by a null
};

/// Sets the ANYWARP_* variable of each option at the start of `arguments`, whose first element is
/// the command's name. Throws Status::InvalidSetting for an unknown option or a bad value.
Invocation applyOptions(std::span<char*> arguments);

/// A line for each option.
std::string describeOptions();

}  // namespace anywarp::cli
