#include "loader/redirection.h"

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
bool displacedLate = false;
bool usesCuda12 = false;

bool haveLibrary(std::string_view stem, std::string_view version) {
  candidate = {libraryFolder(), stem, ".so", version};
  return exists(candidate.terminated());
}

bool chooseCandidate(std::string_view stem, std::string_view major, const link_map& requester) {
  if (!major.empty() && haveLibrary(stem, major)) {
    usesCuda12 = usesCuda12 || (stem == "libcudart" && major == ".12");
    return true;
  }
  // JAX opens the runtimes of both releases, but its plug-ins have theirs in their names.
  const bool wants12 = usesCuda12 && !hasInName(requester, "_cuda13");
  // A driver's file has the driver's version; its interface is always version 1.
  return haveLibrary(stem, ".1") ||
         (major.empty() && (haveLibrary(stem, wants12 ? ".12" : ".13") || haveLibrary(stem, "")));
}

/// Our NVRTC is of no use without NVIDIA's, and programs try one version after another. So the
/// dynamic loader searches as it would, and ours takes the place of the file that it finds.
bool isTimeToReplace(std::string_view stem, const Text& requested, unsigned stage) {
  if (stem != "libnvrtc") {
    return stage == LA_SER_ORIG;
  }
  return requested.view().find('/') != std::string_view::npos && exists(requested.terminated());
}

}  // namespace

const char* replacementFor(std::string_view requested, unsigned stage, const link_map& requester) {
  displacedLate = false;
  const auto [stem, major] = parseLibraryName(requested);
  if (stem.empty() || !isTimeToReplace(stem, {requested}, stage)) {
    return nullptr;
  }
  // A program that is linked to our own folder has not said where NVIDIA's is.
  lastRequest = {withoutPrefix(
      requested, startsWith(requested, libraryFolder()) ? libraryFolder().size() : 0)};
  if (!chooseCandidate(stem, major, requester)) {
    return nullptr;
  }
  displacedLate = stage != LA_SER_ORIG;
  return candidate.terminated();
}

bool isReplacement(const link_map& opened) {
  return isOurs(opened) || (displacedLate && lastRequest.view() == pathOf(opened));
}

void passRequestTo(const link_map& ours) {
  ElfFile file = ElfFile::open(isOurs(ours) ? pathOf(ours) : candidate.terminated());
  if (const Elf64_Sym* symbol = file.findExport(kLibraryRequestSymbol)) {
    auto& request = *reinterpret_cast<LibraryRequest*>(ours.l_addr + symbol->st_value);
    const std::string_view name = prefixOf(lastRequest.view(), request.name.size() - 1);
    __builtin_memcpy(request.name.data(), name.data(), name.size());
  }
  file.close();
}

}  // namespace anywarp::loader
