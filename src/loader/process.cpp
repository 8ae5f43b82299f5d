#include "loader/process.h"

#include <unistd.h>

#include "loader/system.h"

namespace anywarp::loader {
namespace {

constexpr std::string_view kOwnName = "libanywarp-loader.so";

char** arguments;
char** environment;
Text folder;
bool throughInterpreter = false;

bool isProgram(const link_map& object) {
  return object.l_name == nullptr || *object.l_name == '\0';
}

ElfFile openIfLoaded(const link_map& object, const char* path) {
  ElfFile file = ElfFile::open(path);
  const Elf64_Phdr* dynamic = file.segment(PT_DYNAMIC);
  if (dynamic == nullptr ||
      object.l_addr + dynamic->p_vaddr != reinterpret_cast<uintptr_t>(object.l_ld)) {
    file.close();
  }
  return file;
}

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

Text programFile() {
  std::array<char, 4096> path{};
  systemCall(SYS_readlinkat, AT_FDCWD, "/proc/self/exe", path.data(), path.size() - 1);
  return {path.data()};
}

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
  return isProgram(object) ? arguments[0] : object.l_name;
}

ElfFile fileOf(const link_map& object) {
  ElfFile file = openIfLoaded(object, isProgram(object) ? "/proc/self/exe" : object.l_name);
  if (isProgram(object) && file.bytes().empty()) {
    throughInterpreter = true;
    file = openIfLoaded(object, arguments[0]);
  }
  return file;
}

bool startedThroughInterpreter() { return throughInterpreter; }

bool hasInName(const link_map& object, std::string_view part) {
  return std::string_view(object.l_name).find(part) != std::string_view::npos;
}

bool isOurs(const link_map& object) {
  return !isProgram(object) && startsWith(object.l_name, libraryFolder());
}

void complain(std::initializer_list<std::string_view> message) {
  Text line{"anywarp: "};
  for (const std::string_view part : message) {
    line.append(part);
  }
  line.append("\n");
  systemCall(SYS_write, STDERR_FILENO, line.terminated(), line.view().size());
}

}  // namespace anywarp::loader
