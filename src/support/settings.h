#pragma once

#include <cstdint>
#include <string>

#include "support/log.h"

namespace anywarp {

enum class EngineChoice { Auto, Warp, Thread };
/// Which kernels start as drafts. Those of Always are never replaced.
enum class Drafting { Never, IfLarge, Always };
enum class Specializing { Never, IfHot, Always };

/// With `deterministic`, work is cut up as if there were so many threads.
inline constexpr uint32_t kDeterministicWidth = 16;

/// The ANYWARP_* variables. docs/settings.md describes them for users.
struct Settings {
  std::string device = "auto";
  uint32_t deviceCount = 1;
  uint32_t threads = 0;  // 0: every core that the process may use
  EngineChoice engine = EngineChoice::Auto;
  Drafting drafting = Drafting::IfLarge;
  Specializing specializing = Specializing::IfHot;
  uint32_t computeCapability = 80;
  LogLevel log = LogLevel::Warning;
  std::string cacheDirectory;  // empty: the user's cache folder
  uint32_t cacheMebibytes = 1024;
  std::string compiler;             // empty: the anywarp-compile beside the libraries
  std::string cpu = "native";       // the processor to compile for, by its LLVM name
  std::string disabled;             // optimizations switched off, separated by commas
  std::string dump;                 // passes after which the IR is printed, separated by commas
  bool validate = false;            // the IR is checked after each pass
  uint32_t ncclTimeoutSeconds = 0;  // 0: a default for the rendezvous, and none for operations
  bool check = false;               // makes `engine` Thread
  bool deterministic = false;
  bool profile = false;
  std::string trace;    // a file to write; makes `profile` true
  std::string journal;  // set by the command: see support/journal.h
};

/// Reads the environment. Throws Status::InvalidSetting, naming the variable.
Settings readSettings();

/// The settings as they stood at the first successful call.
const Settings& settings();

}  // namespace anywarp
