#include "inspect/linkage.h"

#include <algorithm>
#include <set>

#include "inspect/replacements.h"
#include "inspect/static_runtime.h"
#include "inspect/unseen.h"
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

uint32_t majorVersionOf(std::string_view library) {
  return std::stoi(std::string(loader::parseLibraryName(library).major.substr(1)));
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
    report_.unseen = unseenIn(file_.binary, called_,
                              report_.runtime == "static" || report_.runtime == "stripped");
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
    if (const std::optional<StaticRuntime> runtime = staticRuntimeOf(file_.binary)) {
      report_.runtime = runtime->stripped ? "stripped" : "static";
      report_.cudaVersion = majorVersionOf(runtime->library);
      for (const std::string& name : functionsCalled(file_.binary, *runtime)) {
        called_.insert(name);
        if (supportIn(*replacementOf(runtime->library), name) != Support::Served) {
          refused_.insert(name);
        }
      }
      if (elf.dynamicEntries().empty() ||
          (file_.needs.empty() && elf.segment(PT_INTERP) == nullptr)) {
        add("fully-static", true, "It is linked without the dynamic loader.",
            "Link it without -static.");
      }
    } else if (loader::namesStaticRuntime(elf.symbols(SHT_SYMTAB))) {
      report_.runtime = "static";
      add("old-cuda", true, "Its static CUDA runtime is older than version 11.",
          "Build it with CUDA 11, 12 or 13.");
    } else if (loader::registersOwnKernels(elf) || holdsIrreplaceableRuntime(file_.binary)) {
      report_.runtime = "stripped";
      add("stripped-runtime", true,
          "Its static CUDA runtime is stripped, and matches no release that anywarp knows.",
          "Name the libcudart_static.a that it was linked with by --cudart, or link it with `nvcc "
          "-cudart shared`.");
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
          "Build it with CUDA 11, 12 or 13.");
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
      if (!hasApiName(name)) {
        continue;
      }
      called_.emplace(name);
      const Support support = supportOf(name);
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
  Names called_;
  Names refused_;
};

}  // namespace

void inspectLinkage(const ProgramFile& file, bool inFolder, FileReport& report) {
  LinkageInspector(file, report).run(inFolder);
}

}  // namespace anywarp::inspect
