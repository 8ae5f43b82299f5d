#include "inspect/replacements.h"

#include <algorithm>
#include <map>

#include "loader/library_name.h"
#include "support/file.h"
#include "support/format.h"

namespace anywarp::inspect {
namespace {

/// As api/jump.h names it.
constexpr std::string_view kRefusedSection = "anywarp_refused";

const std::map<std::string, Binary>& ownLibraries() {
  static const auto libraries = [] {
    std::map<std::string, Binary> found;
    for (const auto& file : std::filesystem::directory_iterator(installationFolder())) {
      if (!loader::parseLibraryName(file.path().native()).stem.empty()) {
        found.emplace(file.path().filename(), file.path());
      }
    }
    return found;
  }();
  return libraries;
}

}  // namespace

const Binary* replacementOf(std::string_view library) {
  const auto [stem, major] = loader::parseLibraryName(library);
  for (const std::string_view version : {major, std::string_view(".1")}) {
    if (const auto found = ownLibraries().find(formatted("{}.so{}", stem, version));
        found != ownLibraries().end()) {
      return &found->second;
    }
  }
  return nullptr;
}

bool replacesAnyVersionOf(std::string_view library) {
  return std::ranges::any_of(ownLibraries(), [&](const auto& own) {
    return loader::parseLibraryName(own.first).stem == loader::parseLibraryName(library).stem;
  });
}

bool isPartOfReplacedLibrary(std::string_view library) {
  return std::ranges::any_of(ownLibraries(), [&](const auto& own) {
    const std::string_view stem = loader::parseLibraryName(own.first).stem;
    return stem != "libcuda" && loader::parseLibraryName(library).stem.starts_with(stem);
  });
}

Support supportIn(const Binary& replacement, std::string_view function) {
  const loader::ElfFile& file = replacement.elf();
  const Elf64_Sym* symbol = file.findExport(function);
  if (symbol == nullptr) {
    return Support::Absent;
  }
  const Elf64_Shdr* refused = file.sectionNamed(kRefusedSection);
  return refused != nullptr && symbol->st_value - refused->sh_addr < refused->sh_size
             ? Support::Refused
             : Support::Served;
}

Support supportAnywhere(std::string_view function) {
  Support best = Support::Absent;
  for (const auto& [name, library] : ownLibraries()) {
    best = std::max(best, supportIn(library, function));
  }
  return best;
}

}  // namespace anywarp::inspect
