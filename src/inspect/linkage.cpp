#include "inspect/linkage.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <set>

#include "inspect/replacements.h"
#include "loader/library_name.h"
#include "loader/runtime_linkage.h"
#include "support/format.h"

namespace anywarp::inspect {
namespace {

using Names = std::set<std::string>;

bool hasApiName(std::string_view name) {
  name.remove_prefix(name.starts_with("__") ? 2 : 0);
  const std::string_view prefix = name.substr(0, name.find_first_of("ABCDEFGHIJKLMNOPQRSTUVWXYZ"));
  return prefix != name && (prefix == "cu" || prefix == "cuda" || prefix == "nvml" ||
                            replacesAnyVersionOf(formatted("lib{}.so", prefix)));
}

/// A static runtime holds every function, so what counts is which ones the rest of the file calls.
Names refusedStaticCalls(const loader::ElfFile& file, const Binary& runtime) {
  const loader::SymbolTable table = file.symbols(SHT_SYMTAB);
  std::map<uint64_t, std::string> refused;
  uint64_t runtimeBegin = UINT64_MAX;
  uint64_t runtimeEnd = 0;
  for (const Elf64_Sym& symbol : table.symbols) {
    const char* name = table.nameOf(symbol);
    if (loader::isFunction(symbol) && loader::hasRuntimeName(name) &&
        supportIn(runtime, name) != Support::Absent) {
      runtimeBegin = std::min(runtimeBegin, symbol.st_value);
      runtimeEnd = std::max(runtimeEnd, symbol.st_value + symbol.st_size);
      if (supportIn(runtime, name) == Support::Refused) {
        refused[symbol.st_value] = name;
      }
    }
  }
  constexpr std::string_view kCallOrJump = "\xe8\xe9";
  constexpr size_t kCallBytes = 5;
  Names called;
  const Elf64_Shdr* section = file.sectionNamed(".text");
  const std::string_view code = file.bytesOf(section);
  for (size_t at = code.find_first_of(kCallOrJump);
       at < code.size() && at + kCallBytes <= code.size();
       at = code.find_first_of(kCallOrJump, at + 1)) {
    int32_t distance = 0;
    std::memcpy(&distance, &code[at + 1], sizeof distance);
    const uint64_t caller = section->sh_addr + at;
    if (const auto callee = refused.find(caller + kCallBytes + distance);
        callee != refused.end() && (caller < runtimeBegin || caller >= runtimeEnd)) {
      called.insert(callee->second);
    }
  }
  return called;
}

uint32_t majorVersionOf(std::string_view library) {
  return std::stoi(std::string(library.substr(library.rfind('.') + 1)));
}

class LinkageInspector {
 public:
  LinkageInspector(const ProgramFile& file, FileReport& report) : file_(file), report_(report) {}

  void run(bool inFolder) {
    inspectStaticRuntime();
    for (const ProgramFile::Need& need : file_.needs) {
      inspectNeed(need, inFolder);
    }
    inspectImports();
    if (!refused_.empty()) {
      add("refused-functions", false, "It can call functions that answer \"not supported\".",
          "Avoid the features that use them. Each prints its name when it is called.", refused_);
    }
  }

 private:
  void add(const char* kind, bool fatal, std::string problem, std::string cure,
           const Names& names = {}) {
    report_.obstacles.push_back(
        {kind, fatal, std::move(problem), std::move(cure), {names.begin(), names.end()}});
  }

  void inspectStaticRuntime() {
    const loader::ElfFile& elf = file_.binary.elf();
    const loader::SymbolTable table = elf.symbols(SHT_SYMTAB);
    if (const size_t version = loader::staticRuntimeVersion(table);
        version < loader::kRuntimeVersions.size()) {
      const std::string_view library = loader::kRuntimeVersions[version].library;
      report_.runtime = "static";
      report_.cudaVersion = majorVersionOf(library);
      if (const Binary* runtime = replacementOf(library)) {
        refused_ = refusedStaticCalls(elf, *runtime);
      }
      if (elf.dynamicEntries().empty() ||
          (file_.needs.empty() && elf.segment(PT_INTERP) == nullptr)) {
        add("fully-static", true, "It is linked without the dynamic loader.",
            "Link it without -static.");
      }
    } else if (loader::namesStaticRuntime(table)) {
      report_.runtime = "static";
      add("old-cuda", true, "Its static CUDA runtime is older than version 12.",
          "Build it with CUDA 12 or 13.");
    } else if (loader::registersOwnKernels(elf) ||
               (loader::imports(elf, "dlopen") && loader::holdsIrreplaceableRuntime(elf))) {
      report_.runtime = "stripped";
      add("stripped-runtime", true,
          "Its static CUDA runtime is stripped of its symbols, so it cannot be replaced.",
          "Link it with `nvcc -cudart shared`, or do not strip it.");
    }
  }

  void inspectNeed(const ProgramFile::Need& need, bool inFolder) {
    if (need.replacement != nullptr) {
      const std::string name = need.replacement->path().filename();
      report_.libraries.push_back(name);
      if (name.starts_with("libcudart.so.")) {
        report_.runtime = "shared";
        report_.cudaVersion = majorVersionOf(name);
      }
    } else if (replacesAnyVersionOf(need.name)) {
      add("old-cuda", true, formatted("It needs {}, a version that is not replaced.", need.name),
          "Build it with CUDA 12 or 13.");
    } else if (need.found == nullptr && !inFolder) {
      add("missing-library", true, formatted("It needs {}, which is not found.", need.name),
          "Install that, or add its folder to LD_LIBRARY_PATH.");
    } else if (need.found != nullptr && need.found->needsRealDriver) {
      add("unreplaced-library", false,
          formatted("It links {}, which works only with NVIDIA's driver.", need.name),
          "Avoid the features that use it, or build without it.");
    }
  }

  void inspectImports() {
    const bool allFound = std::ranges::all_of(
        file_.needs, [](const auto& need) { return need.replacement || need.found; });
    Names absent;
    for (const std::string_view name : file_.binary.imports()) {
      const Support support = hasApiName(name) ? supportOf(name) : Support::Served;
      if (support == Support::Refused) {
        refused_.emplace(name);
      } else if (support == Support::Absent && allFound && !report_.libraries.empty()) {
        absent.emplace(name);
      }
    }
    if (!absent.empty()) {
      add("missing-functions", true, "It imports functions that our libraries do not have.",
          "Build it with CUDA 12.9 or 13.0.", absent);
    }
  }

  Support supportOf(std::string_view function) const {
    for (const ProgramFile::Need& need : file_.needs) {
      if (need.replacement != nullptr) {
        if (const Support support = supportIn(*need.replacement, function);
            support != Support::Absent) {
          return support;
        }
      } else if (need.found != nullptr &&
                 need.found->binary.elf().findExport(function) != nullptr) {
        return Support::Served;
      }
    }
    return supportAnywhere(function);  // another file may bring the library
  }

  const ProgramFile& file_;
  FileReport& report_;
  Names refused_;
};

}  // namespace

void inspectLinkage(const ProgramFile& file, bool inFolder, FileReport& report) {
  LinkageInspector(file, report).run(inFolder);
}

}  // namespace anywarp::inspect
