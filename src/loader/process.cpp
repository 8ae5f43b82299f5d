#include "loader/process.h"

#include <unistd.h>

#include "loader/system.h"

namespace anywarp::loader {
namespace {

constexpr std::string_view kOwnName = "libanywarp-loader.so";

char** arguments;
char** environment;
Text folder;

/// glibc passes main's arguments to constructors.
[[gnu::constructor]] void noteProcess(int /*count*/, char** givenArguments,
                                      char** givenEnvironment) {
  arguments = givenArguments;
  environment = givenEnvironment;
  const std::string_view auditors = environmentVariable("LD_AUDIT");
  const std::string_view before = prefixOf(auditors, auditors.find(kOwnName));
  folder.append(withoutPrefix(before, before.rfind(':') + 1));
}

}  // namespace

char** programArguments() { return arguments; }

char** startingEnvironment() { return environment; }

std::string_view environmentVariable(std::string_view name) {
  for (char** entry = environment; *entry != nullptr; ++entry) {
    if (startsWith(*entry, name) && (*entry)[name.size()] == '=') {
      return *entry + name.size() + 1;
    }
  }
  return {};
}

std::string_view libraryFolder() { return folder.view(); }

const char* pathOf(const link_map& object) {
  return object.l_name != nullptr && *object.l_name != '\0' ? object.l_name : "/proc/self/exe";
}

bool isOurs(const link_map& object) { return startsWith(pathOf(object), libraryFolder()); }

void complain(std::initializer_list<std::string_view> message) {
  Text line{"anywarp: "};
  for (const std::string_view part : message) {
    line.append(part);
  }
  line.append("\n");
  systemCall(SYS_write, STDERR_FILENO, line.terminated(), line.view().size());
}

}  // namespace anywarp::loader
