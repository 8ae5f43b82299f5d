// Finds a static runtime in a file that has no symbols for it.
#pragma once

#include <optional>

#include "loader/elf_file.h"
#include "loader/stripped/facts.h"

namespace anywarp::loader {

struct StrippedRuntime {
  /// An index into kRuntimeVersions, or its size.
  size_t version() const;

  RuntimeFacts facts;
  uint64_t address = 0;  // of its code, in the file's own addresses
};

/// Where the search runs: in the loader, or in `anywarp inspect`.
struct SearchSetting {
  std::string_view libraryFolder;  // ours, with a slash at the end
  std::string_view (*variable)(std::string_view name);
};

/// Tries the table of releases, and then the user's archives. Only a whole match counts. The result
/// is valid until the next call, so this is not thread-safe.
std::optional<StrippedRuntime> findStrippedRuntime(const ElfFile& file, std::string_view path,
                                                   const SearchSetting& setting);

}  // namespace anywarp::loader
