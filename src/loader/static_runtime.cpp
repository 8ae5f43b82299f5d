#include "loader/static_runtime.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>

#include "loader/process.h"
#include "loader/redirection.h"
#include "loader/system.h"

namespace anywarp::loader {
namespace {

constexpr size_t kMostExports = 2048;
constexpr std::string_view kRegistration = "__cudaRegisterFatBinary";

struct Version {
  std::string_view library;
  std::string_view marker;  // a function that only this version has; static code has no soname
};

constexpr std::array kVersions{
    Version{"libcudart.so.13", "cudaLogsCurrent"},
    Version{"libcudart.so.12", "cudaGetDeviceProperties_v2"},
};

/// Our library for a version, with a slot for each of its dynamic symbols.
struct Replacement {
  ElfFile file;
  std::array<JumpSlot, kMostExports> slots;
};

std::array<Replacement, kVersions.size()> replacements;
const link_map* mainProgram;

[[noreturn]] void giveUp(std::initializer_list<std::string_view> message) {
  complain(message);
  systemCall(SYS_exit_group, 127);
  __builtin_unreachable();
}

/// A function of the program's own C library. A static runtime imports dlopen, so it is there.
template <typename Function>
Function* programFunction(std::string_view name) {
  for (const link_map* object = mainProgram; object != nullptr; object = object->l_next) {
    ElfFile file = fileOf(*object);
    // Sanitizers wrap the other functions, but not this one.
    const Elf64_Sym* symbol =
        file.findExport("dlmopen") != nullptr ? file.findExport(name) : nullptr;
    const uint64_t offset = symbol != nullptr ? symbol->st_value : 0;
    file.close();
    if (offset != 0) {
      return reinterpret_cast<Function*>(object->l_addr + offset);
    }
  }
  giveUp({"cannot find ", name, " in the program's C library."});
}

/// Runs in the program, at its first call of any patched function: only then can it load a library.
template <size_t kVersion>
void* loadReplacement(JumpSlot& called) {
  const Text path{libraryFolder(), kVersions[kVersion].library};
  // Plain dlopen would load it beside its caller, in the auditor's namespace.
  const auto* library = static_cast<const link_map*>(programFunction<decltype(dlmopen)>("dlmopen")(
      LM_ID_BASE, path.terminated(), RTLD_NOW | RTLD_NODELETE));
  if (library == nullptr) {
    giveUp({"cannot load the CUDA runtime: ", programFunction<decltype(dlerror)>("dlerror")()});
  }
  auto& [file, slots] = replacements[kVersion];
  const auto exports = file.symbols(SHT_DYNSYM).symbols;
  for (size_t index = 0; index < exports.size(); ++index) {
    __atomic_store_n(&slots[index].target,
                     reinterpret_cast<void*>(library->l_addr + exports[index].st_value),
                     __ATOMIC_RELEASE);
  }
  return called.target;
}

constexpr std::array kResolvers{loadReplacement<0>, loadReplacement<1>};
static_assert(kResolvers.size() == kVersions.size());

bool isFunction(const Elf64_Sym& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
}

bool hasRuntimeName(const char* name) {
  name += name[0] == '_' && name[1] == '_' ? 2 : 0;
  return name[0] == 'c' && startsWith(name, "cuda");
}

bool imports(const ElfFile& file, std::string_view function) {
  const SymbolTable table = file.symbols(SHT_DYNSYM);
  return std::ranges::any_of(table.symbols, [&](const Elf64_Sym& symbol) {
    return symbol.st_shndx == SHN_UNDEF && table.nameOf(symbol) == function;
  });
}

bool defines(const SymbolTable& table, std::string_view function) {
  return std::ranges::any_of(table.symbols, [&](const Elf64_Sym& symbol) {
    return isFunction(symbol) && hasRuntimeName(table.nameOf(symbol)) &&
           table.nameOf(symbol) == function;
  });
}

/// An index into kVersions, or its size.
size_t versionOf(const SymbolTable& table) {
  if (!defines(table, kRegistration)) {
    return kVersions.size();
  }
  const auto matches = [&](const Version& version) { return defines(table, version.marker); };
  return std::ranges::find_if(kVersions, matches) - kVersions.begin();
}

/// A short function is followed by padding.
bool hasRoomForJump(const SymbolTable& table, const Elf64_Sym& function) {
  return function.st_size >= kJumpBytes ||
         std::ranges::none_of(table.symbols, [&](const Elf64_Sym& other) {
           return isFunction(other) && other.st_value > function.st_value &&
                  other.st_value < function.st_value + kJumpBytes;
         });
}

Replacement& openReplacement(size_t version) {
  Replacement& replacement = replacements[version];
  if (replacement.file.bytes().empty()) {
    const Text path{libraryFolder(), kVersions[version].library};
    replacement.file = ElfFile::open(path.terminated());
    const size_t exports = replacement.file.symbols(SHT_DYNSYM).symbols.size();
    if (exports == 0 || exports > kMostExports) {
      giveUp({"cannot read ", path.view(), ". Build or install anywarp again."});
    }
    std::fill_n(replacement.slots.begin(), exports,
                JumpSlot{reinterpret_cast<void*>(anywarpResolveAndJump), kResolvers[version]});
  }
  return replacement;
}

void patch(const link_map& object, const SymbolTable& table, const Replacement& replacement) {
  const Elf64_Sym* firstExport = replacement.file.symbols(SHT_DYNSYM).symbols.data();
  const auto forEachFunction = [&](auto visit) {
    for (const Elf64_Sym& symbol : table.symbols) {
      const bool candidate = isFunction(symbol) && hasRuntimeName(table.nameOf(symbol));
      if (const auto* ours =
              candidate ? replacement.file.findExport(table.nameOf(symbol)) : nullptr) {
        visit(symbol, object.l_addr + symbol.st_value, replacement.slots[ours - firstExport]);
      }
    }
  };

  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;
  forEachFunction([&](const Elf64_Sym& symbol, uint64_t address, const JumpSlot&) {
    if (!hasRoomForJump(table, symbol)) {
      giveUp({pathOf(object), ": ", table.nameOf(symbol),
              " is too short to be replaced. Link it with `nvcc -cudart shared`."});
    }
    begin = std::min(begin, address / kPageBytes * kPageBytes);
    end = std::max(end, address + kJumpBytes);
  });
  const auto protect = [&](int access) {
    if (systemCall(SYS_mprotect, begin, end - begin, access) != 0) {
      giveUp({pathOf(object),
              ": the system does not let its static CUDA runtime be replaced. Link it with "
              "`nvcc -cudart shared`."});
    }
  };
  protect(PROT_READ | PROT_WRITE);
  forEachFunction([](const Elf64_Sym&, uint64_t address, const JumpSlot& slot) {
    writeJump(reinterpret_cast<std::byte*>(address), slot);
  });
  protect(PROT_READ | PROT_EXEC);
}

/// The user's kernels, with no shared runtime to register them. Their object may never look for the
/// driver, as it may be loaded already.
bool hasStrandedKernels(const link_map& object, const ElfFile& file) {
  return file.hasSection(".nvFatBinSegment") && !imports(file, kRegistration) &&
         (&object == mainProgram || !hasCudaName(pathOf(object)));
}

void explainUnreplaced(const link_map& object, const SymbolTable& table) {
  if (&object != mainProgram && hasCudaName(pathOf(object))) {
    complain({pathOf(object),
              " works only with NVIDIA's driver, and anywarp has no replacement for it."});
  } else if (defines(table, kRegistration)) {
    complain({pathOf(object),
              " holds a static CUDA runtime older than version 12, which is not supported. Build "
              "it with CUDA 12 or 13."});
  } else {
    complain({pathOf(object),
              " holds a static CUDA runtime whose symbols were stripped, so it cannot be replaced. "
              "Link it with `nvcc -cudart shared`, or do not strip it."});
  }
}

}  // namespace

void replaceStaticRuntime(const link_map& object, const ElfFile& file) {
  // A search of the imports is far quicker than one of all symbols, and rules out most libraries.
  // A sanitizer in the main program defines dlopen instead of importing it.
  if (mainProgram == nullptr) {
    mainProgram = &object;
  } else if (!imports(file, "dlopen")) {
    return;
  }
  const SymbolTable table = file.symbols(SHT_SYMTAB);
  if (const size_t version = versionOf(table); version < kVersions.size()) {
    patch(object, table, openReplacement(version));
  } else if (hasStrandedKernels(object, file)) {
    explainUnreplaced(object, table);
  }
}

bool holdsUnreplacedRuntime(const link_map& object) {
  ElfFile file = fileOf(object);
  const SymbolTable table = file.symbols(SHT_SYMTAB);
  // The runtime's own text for an error code, beside the name of the driver's entry that only the
  // runtime has a use for.
  const auto holds = [&](std::string_view text) {
    return file.bytes().find(text) != std::string_view::npos;
  };
  const bool unreplaced = versionOf(table) == kVersions.size() && !imports(file, kRegistration) &&
                          holds("cuGetExportTable") &&
                          holds("CUDA driver version is insufficient for CUDA runtime version");
  if (unreplaced && !hasStrandedKernels(object, file)) {
    explainUnreplaced(object, table);
  }
  file.close();
  return unreplaced;
}

}  // namespace anywarp::loader
