#include "loader/newest_runtime.h"

#include "loader/process.h"
#include "loader/stripped/facts.h"
#include "protocol/newest_runtime.h"

namespace anywarp::loader {
namespace {

int newestRuntime = 0;
int* reportedRuntime = nullptr;  // its library is never unloaded

void reportNewestRuntime() {
  if (reportedRuntime != nullptr) {
    __atomic_store_n(reportedRuntime, newestRuntime, __ATOMIC_RELAXED);
  }
}

}  // namespace

void noteRuntimeRelease(std::string_view release) {
  const uint64_t major = TableReader(release).number();
  const uint64_t minor = TableReader(withoutPrefix(release, release.find('.') + 1)).number();
  newestRuntime = std::max(newestRuntime, static_cast<int>(major * 1000 + minor * 10));
  reportNewestRuntime();
}

void offerNewestRuntime(const link_map& ours) {
  ElfFile file = ElfFile::open(pathOf(ours));
  if (const Elf64_Sym* symbol = file.findExport(kNewestRuntimeSymbol)) {
    reportedRuntime = reinterpret_cast<int*>(ours.l_addr + symbol->st_value);
    reportNewestRuntime();
  }
  file.close();
}

}  // namespace anywarp::loader
