#pragma once

#include <cstdint>
#include <string>

#include "support/log.h"

namespace anywarp {

enum class EngineChoice { Auto, Warp, Thread };

/// The ANYWARP_* variables. docs/settings.md describes them for users.
struct Settings {
  std::string device = "auto";
  uint32_t deviceCount = 1;
  uint32_t threads = 0;  // 0: every core that the process may use
  EngineChoice engine = EngineChoice::Auto;
  uint32_t computeCapability = 80;
  LogLevel log = LogLevel::Warning;
  std::string cacheDirectory;  // empty: the user's cache folder
  uint32_t cacheMebibytes = 1024;
  std::string compiler;        // empty: the anywarp-compile beside the libraries
  std::string cpu = "native";  // the processor to compile for, by its LLVM name
  std::string disabled;        // optimizations switched off, separated by commas
  std::string dump;            // passes after which the IR is printed, separated by commas
};

/// Reads the environment. Throws Status::InvalidSetting, naming the variable.
Settings readSettings();

/// The settings as they stood at the first successful call.
const Settings& settings();

}  // namespace anywarp
