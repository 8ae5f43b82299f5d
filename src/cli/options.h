// The options that every command takes. Each sets a variable, which the program's children inherit.
#pragma once

#include <span>
#include <string>

namespace anywarp::cli {

struct Option {
  const char* name;
  const char* value;  // empty for a switch, which sets its variable to 1
  const char* variable;
  std::string help;
};

std::span<const Option> commonOptions();

/// A line for each option.
std::string describeOptions();

/// For when the options' variables are set. Throws Status::InvalidSetting for a bad value.
void settleVariables();

}  // namespace anywarp::cli
