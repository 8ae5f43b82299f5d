#pragma once

#include <span>
#include <string>
#include <vector>

namespace anywarp::cli {

struct Invocation {
  bool wantsHelp = false;
  std::span<char*> operands;  // followed by a null

  // The options of single commands.
  bool json = false;
  std::string kernel;
  std::vector<std::string> blocks;
};

/// Sets the ANYWARP_* variable of each option at the start of `arguments`, whose first element is
/// the command's name. Throws Status::InvalidSetting for an unknown option or a bad value.
Invocation applyOptions(std::span<char*> arguments);

/// A line for each option.
std::string describeOptions();

}  // namespace anywarp::cli
