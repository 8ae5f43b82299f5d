// The VK_PRETEND_* variables. docs/vulkan.md describes them.
#pragma once

#include <set>
#include <string>

#include "profile.h"

namespace pretend {

/// A count of 0 means never.
struct Settings {
  Profile profile;
  std::set<std::string, std::less<>> hidden;  // with what the profile lacks

  uint64_t watchdogMilliseconds = 0;
  bool killsOnlyWaves = false;
  uint64_t loseAtSubmit = 0;
  uint64_t loseAtWait = 0;
  uint64_t failAllocation = 0;
  std::string tracePath;

  bool mayKill() const { return watchdogMilliseconds != 0 || loseAtSubmit != 0 || loseAtWait != 0; }
};

/// Throws Misuse for a bad variable.
const Settings& settings();

inline const Profile& profile() { return settings().profile; }

/// Appends a line to the trace, if there is one.
[[gnu::format(printf, 1, 2)]] void trace(const char* format, ...);

}  // namespace pretend
