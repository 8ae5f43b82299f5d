#include "settings.h"

#include <cerrno>
#include <charconv>
#include <cstdarg>
#include <cstdio>
#include <sstream>

#include "feature_table.h"

namespace pretend {
namespace {

std::string textOf(const std::string& name, const char* standard = "") {
  const char* text = std::getenv(("VK_PRETEND_" + name).c_str());
  return text != nullptr ? text : standard;
}

uint64_t numberOf(const std::string& name, uint64_t standard = 0) {
  const std::string text = textOf(name);
  const char* end = text.data() + text.size();
  require(text.empty() || std::from_chars(text.data(), end, standard).ptr == end,
          "VK_PRETEND_" + name + " is not a number");
  return standard;
}

std::set<std::string, std::less<>> namesIn(const std::string& list) {
  std::set<std::string, std::less<>> names;
  std::istringstream stream(list);
  for (std::string name; std::getline(stream, name, ',');) {
    names.insert(name);
  }
  return names;
}

Profile chosenProfile() {
  std::string known;
  for (const Profile& each : allProfiles()) {
    if (each.name == textOf("PROFILE")) {
      return each;
    }
    known += ' ' + std::string(each.name);
  }
  refuse("VK_PRETEND_PROFILE must be one of" + known);
}

void readTrouble(Settings& chosen) {
  chosen.watchdogMilliseconds = numberOf("WATCHDOG_MS");
  const std::string way = textOf("WATCHDOG_KILLS", "submission");
  require(way == "submission" || way == "waves",
          "VK_PRETEND_WATCHDOG_KILLS must be submission or waves");
  chosen.killsOnlyWaves = way == "waves";
  chosen.loseAtSubmit = numberOf("LOSE_AT_SUBMIT");
  chosen.loseAtWait = numberOf("LOSE_AT_WAIT");
  chosen.failAllocation = numberOf("FAIL_ALLOCATION");
  chosen.tracePath = textOf("TRACE");
}

Settings readSettings() {
  Settings chosen{.profile = chosenProfile(), .hidden = namesIn(textOf("HIDE"))};
  chosen.hidden.insert(chosen.profile.lacks.begin(), chosen.profile.lacks.end());
  for (const std::string& name : chosen.hidden) {
    require(isKnownName(name), "there is no extension or feature " + name + " to hide");
  }
  uint64_t& heapBytes = chosen.profile.heaps.front().size;
  heapBytes = numberOf("HEAP_MIB", heapBytes >> 20) << 20;
  uint64_t& guardBytes = chosen.profile.addresses.guardBytes;
  guardBytes = numberOf("GUARD_KIB", guardBytes >> 10) << 10;
  if (!namesIn(textOf("SPARE", "anywarp-probe")).contains(program_invocation_short_name)) {
    readTrouble(chosen);
  }
  return chosen;
}

}  // namespace

void refuse(std::string_view why) {
  std::fprintf(stderr, "Validation Error of the pretended driver: %s\n", std::string(why).c_str());
  throw Misuse{};
}

const Settings& settings() {
  static const Settings* const chosen = new Settings(readSettings());
  return *chosen;
}

// NOLINTNEXTLINE(modernize-avoid-variadic-functions): the compiler checks the format.
void trace(const char* format, ...) {
  static FILE* const file = std::fopen(settings().tracePath.c_str(), "ae");
  if (file != nullptr) {
    va_list values;
    va_start(values, format);
    flockfile(file);
    std::vfprintf(file, format, values);
    std::fputc('\n', file);
    std::fflush(file);
    funlockfile(file);
    va_end(values);
  }
}

}  // namespace pretend
