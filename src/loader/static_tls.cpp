#include "loader/static_tls.h"

#include "loader/pages.h"
#include "loader/process.h"
#include "loader/system.h"

namespace anywarp::loader {
namespace {

constexpr std::string_view kVariable = "GLIBC_TUNABLES";
constexpr std::string_view kTunable = "glibc.rtld.optional_static_tls=";

/// What glibc keeps besides the tunable's share, less a margin.
constexpr uint64_t kBuiltInSurplus = 1400;

uint64_t neededBytes;

uint64_t tunedSurplus() {
  const std::string_view tunables = environmentVariable(kVariable);
  const size_t start = tunables.rfind(kTunable);
  if (start == std::string_view::npos) {
    return 0;
  }
  uint64_t bytes = 0;
  for (const char digit : withoutPrefix(tunables, start + kTunable.size())) {
    if (digit < '0' || digit > '9') {
      break;
    }
    bytes = bytes * 10 + (digit - '0');
  }
  return bytes;
}

bool needsStaticTls(const ElfFile& library) {
  for (const Elf64_Dyn& entry : library.dynamicEntries()) {
    if (entry.d_tag == DT_FLAGS) {
      return (entry.d_un.d_val & DF_STATIC_TLS) != 0;
    }
  }
  return false;
}

/// Returns only on failure, which glibc then reports in its own words.
void restartWithSurplus(uint64_t bytes) {
  const std::string_view others = environmentVariable(kVariable);
  Text setting{kVariable, "=", others, others.empty() ? "" : ":", kTunable};
  setting.appendNumber(bytes);

  size_t count = 0;
  while (startingEnvironment()[count] != nullptr) {
    ++count;
  }
  const Pages memory((count + 2) * sizeof(char*));
  if (memory.bytes().empty()) {
    return;
  }
  auto* next = reinterpret_cast<const char**>(memory.bytes().data());
  *next++ = setting.terminated();
  for (const char* entry : std::span(startingEnvironment(), count)) {
    if (!startsWith(entry, prefixOf(setting.view(), kVariable.size() + 1))) {
      *next++ = entry;
    }
  }
  // The process is named after the path, so the real one is tried first.
  systemCall(SYS_execve, programFile().terminated(), programArguments(), memory.bytes().data());
  systemCall(SYS_execve, "/proc/self/exe", programArguments(), memory.bytes().data());
}

}  // namespace

void makeRoomForStaticTls(const ElfFile& library) {
  const Elf64_Phdr* storage = library.segment(PT_TLS);
  if (storage == nullptr || !needsStaticTls(library)) {
    return;
  }
  neededBytes += storage->p_memsz + storage->p_align;
  if (neededBytes > kBuiltInSurplus + tunedSurplus()) {
    restartWithSurplus(neededBytes + kBuiltInSurplus);
  }
}

}  // namespace anywarp::loader
