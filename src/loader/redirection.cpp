#include "loader/redirection.h"

#include <fcntl.h>
#include <unistd.h>

#include "loader/elf_file.h"
#include "loader/library_name.h"
#include "loader/process.h"
#include "loader/system.h"
#include "protocol/library_request.h"

namespace anywarp::loader {
namespace {

// The dynamic loader holds its lock while it searches.
Text candidate;
Text lastRequest;
bool usesCuda12 = false;

bool haveLibrary(std::string_view stem, std::string_view version) {
  candidate = {libraryFolder(), stem, ".so", version};
  return systemCall(SYS_faccessat, AT_FDCWD, candidate.terminated(), F_OK) == 0;
}

}  // namespace

const char* replacementFor(std::string_view requested, const link_map& requester) {
  const auto [stem, major] = parseLibraryName(requested);
  if (stem.empty()) {
    return nullptr;
  }
  lastRequest = {requested};
  if (!major.empty() && haveLibrary(stem, major)) {
    usesCuda12 = usesCuda12 || (stem == "libcudart" && major == ".12");
    return candidate.terminated();
  }
  // JAX opens the runtimes of both releases, but its plug-ins have theirs in their names.
  const bool wants12 = usesCuda12 && !hasInName(requester, "_cuda13");
  // A driver's file has the driver's version; its interface is always version 1.
  const bool found =
      haveLibrary(stem, ".1") ||
      (major.empty() && (haveLibrary(stem, wants12 ? ".12" : ".13") || haveLibrary(stem, "")));
  return found ? candidate.terminated() : nullptr;
}

void passRequestTo(const link_map& ours) {
  ElfFile file = ElfFile::open(pathOf(ours));
  if (const Elf64_Sym* symbol = file.findExport(kLibraryRequestSymbol)) {
    auto& request = *reinterpret_cast<LibraryRequest*>(ours.l_addr + symbol->st_value);
    const std::string_view name = prefixOf(lastRequest.view(), request.name.size() - 1);
    __builtin_memcpy(request.name.data(), name.data(), name.size());
  }
  file.close();
}

}  // namespace anywarp::loader
