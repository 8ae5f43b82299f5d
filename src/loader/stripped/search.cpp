#include "loader/stripped/search.h"

#include <bitset>

#include "loader/library_name.h"
#include "loader/runtime_linkage.h"
#include "loader/stripped/describe.h"
#include "loader/system.h"

namespace anywarp::loader {
namespace {

constexpr std::string_view kTableName = "static-runtimes.txt";
constexpr std::string_view kArchiveName = "/libcudart_static.a";
constexpr size_t kMostReleases = 256;

ElfFile releaseTable;
FactsText archiveFacts;

/// The releases of a table, and a filter of their anchors.
class Candidates {
 public:
  void read(std::string_view table) {
    count_ = 0;
    anchors_.reset();
    for (TableReader reader(table); !reader.atEnd() && count_ < kMostReleases; ++count_) {
      releases_[count_] = RuntimeFacts::takeFrom(reader);
      anchors_[releases_[count_].anchorHash % anchors_.size()] = true;
    }
  }

  std::optional<StrippedRuntime> findIn(const ElfFile& file) const {
    for (const Elf64_Shdr& section : file.sections()) {
      if ((section.sh_flags & SHF_EXECINSTR) == 0 || section.sh_addr % kAnchorBytes != 0) {
        continue;
      }
      // From the end, as libraries are linked after the program's own code.
      const std::string_view code = file.bytesOf(&section);
      for (uint64_t slot = code.size() / kAnchorBytes; slot-- > 0;) {
        const uint64_t at = slot * kAnchorBytes;
        const uint64_t hash = hashOfAnchor(&code[at]);
        if (const RuntimeFacts* facts =
                anchors_[hash % anchors_.size()] ? matchAround(code, at, hash) : nullptr) {
          return {{*facts, section.sh_addr + at - facts->anchorOffset}};
        }
      }
    }
    return std::nullopt;
  }

 private:
  const RuntimeFacts* matchAround(std::string_view code, uint64_t anchor, uint64_t hash) const {
    for (const RuntimeFacts& facts : std::span(releases_).first(count_)) {
      if (facts.anchorHash == hash && facts.anchorOffset <= anchor &&
          facts.match(withoutPrefix(code, anchor - facts.anchorOffset))) {
        return &facts;
      }
    }
    return nullptr;
  }

  std::array<RuntimeFacts, kMostReleases> releases_;
  size_t count_ = 0;
  std::bitset<1 << 16> anchors_;
};

Candidates knownReleases;
Candidates archiveRelease;

class ArchiveSearch {
 public:
  ArchiveSearch(const ElfFile& file, const SearchSetting& setting)
      : file_(file), setting_(setting) {}

  std::optional<StrippedRuntime> run(std::string_view path) {
    tryArchive({setting_.variable("ANYWARP_CUDART")});
    // NVIDIA's own libraries hold runtimes that were never published, and frameworks load many.
    if (!hasCudaName(path)) {
      tryToolkits();
      tryFoldersAbove(path);
    }
    return found_;
  }

 private:
  void tryToolkits() {
    for (const std::string_view name : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
      tryToolkit(setting_.variable(name));
    }
    for (std::string_view rest = setting_.variable("PATH"); !rest.empty();) {
      const std::string_view folder = prefixOf(rest, rest.find(':'));
      rest = withoutPrefix(rest, folder.size() + 1);
      if (exists(Text{folder, "/nvcc"}.terminated())) {
        tryToolkit(Text{folder, "/.."}.view());
      }
    }
    tryToolkit("/usr/local/cuda");
    tryArchive({"/usr/lib/x86_64-linux-gnu", kArchiveName});
  }

  /// A wheel lies beside NVIDIA's wheels, and a conda package under its environment.
  void tryFoldersAbove(std::string_view path) {
    for (size_t slash = path.rfind('/'); slash != std::string_view::npos && slash != 0;
         slash = path.rfind('/', slash - 1)) {
      for (const std::string_view below :
           {"/nvidia/cu13/lib", "/nvidia/cuda_runtime/lib", "/targets/x86_64-linux/lib"}) {
        tryArchive({prefixOf(path, slash), below, kArchiveName});
      }
    }
  }

  void tryToolkit(std::string_view root) {
    for (const std::string_view below : {"/lib64", "/lib"}) {
      if (!root.empty()) {
        tryArchive({root, below, kArchiveName});
      }
    }
  }

  void tryArchive(const Text& path) {
    if (!found_ && describeArchive(path.terminated(), "unlisted", archiveFacts)) {
      archiveRelease.read(archiveFacts.view());
      found_ = archiveRelease.findIn(file_);
    }
  }

  const ElfFile& file_;
  const SearchSetting& setting_;
  std::optional<StrippedRuntime> found_;
};

/// Whether it uses all the rare functions that every listed release does. That is quick, and rules
/// out nearly all other files.
bool mayHoldRuntime(const ElfFile& file) {
  // A sanitizer in the main program defines some of them instead.
  constexpr std::array kRareFunctions{"dlvsym", "mkfifo", "shm_open", "shmget"};
  return std::ranges::all_of(kRareFunctions, [&](std::string_view name) {
    return imports(file, name) || file.findExport(name) != nullptr;
  });
}

}  // namespace

size_t StrippedRuntime::version() const {
  size_t newest = kRuntimeVersions.size();
  facts.forEachFunction([&](std::string_view name, uint64_t /*offset*/) {
    const auto* marked = std::ranges::find(kRuntimeVersions, name, &RuntimeVersion::marker);
    newest = std::min<size_t>(newest, marked - kRuntimeVersions.begin());
  });
  return newest;
}

std::optional<StrippedRuntime> findStrippedRuntime(const ElfFile& file, std::string_view path,
                                                   const SearchSetting& setting) {
  // A later release may do without one of the rare functions.
  if (!mayHoldRuntime(file) && setting.variable("ANYWARP_CUDART").empty()) {
    return std::nullopt;
  }
  if (releaseTable.bytes().empty()) {
    releaseTable = ElfFile::open(Text{setting.libraryFolder, kTableName}.terminated());
    knownReleases.read(releaseTable.bytes());
  }
  const std::optional<StrippedRuntime> listed = knownReleases.findIn(file);
  return listed ? listed : ArchiveSearch(file, setting).run(path);
}

}  // namespace anywarp::loader
