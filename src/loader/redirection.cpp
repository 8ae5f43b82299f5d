#include "loader/redirection.h"

#include <fcntl.h>
#include <unistd.h>

#include "loader/elf_file.h"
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

/// Python wheels bundle libraries under names such as libcudart-d0da41ae.so.12.
std::string_view withoutHash(std::string_view stem) {
  constexpr size_t kHashDigits = 8;
  const size_t dash = stem.find_last_not_of("0123456789abcdef");
  return stem.size() - dash == kHashDigits + 1 && stem[dash] == '-' ? prefixOf(stem, dash) : stem;
}

}  // namespace

bool hasCudaName(std::string_view library) {
  const std::string_view name = withoutPrefix(library, library.rfind('/') + 1);
  const auto starts = [&](std::string_view prefix) { return startsWith(name, prefix); };
  return starts("libcu") || starts("libnv") || starts("libnccl") || starts("libnpp");
}

const char* replacementFor(std::string_view requested, const link_map& requester) {
  const std::string_view name = withoutPrefix(requested, requested.rfind('/') + 1);
  const size_t extension = name.find(".so");
  if (extension == std::string_view::npos || !hasCudaName(name)) {
    return nullptr;
  }
  lastRequest = {requested};
  const std::string_view stem = withoutHash(prefixOf(name, extension));
  const std::string_view version = withoutPrefix(name, extension + 3);
  const std::string_view major = prefixOf(version, version.find('.', 1));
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
