#include "loader/static_runtime.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>

#include "loader/library_name.h"
#include "loader/newest_runtime.h"
#include "loader/process.h"
#include "loader/runtime_linkage.h"
#include "loader/stripped/search.h"
#include "loader/system.h"

namespace anywarp::loader {
namespace {

constexpr size_t kMostExports = 2048;

/// Our library for a version, with a slot for each of its dynamic symbols.
struct Replacement {
  ElfFile file;
  std::array<JumpSlot, kMostExports> slots;
};

std::array<Replacement, kRuntimeVersions.size()> replacements;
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
  const Text path{libraryFolder(), kRuntimeVersions[kVersion].library};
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

constexpr std::array kResolvers{loadReplacement<0>, loadReplacement<1>, loadReplacement<2>};
static_assert(kResolvers.size() == kRuntimeVersions.size());

/// A function of a newer runtime than ours. Left alone, it would fail without saying why.
struct NewerFunction : JumpSlot {
  BasicText<64> name;
};

std::array<NewerFunction, 512> newerFunctions;
size_t newerFunctionCount = 0;

int answerNotSupported() { return 801; }

void* refuseNewerFunction(JumpSlot& called) {
  complain({static_cast<NewerFunction&>(called).name.view(), " is not supported."});
  return reinterpret_cast<void*>(answerNotSupported);
}

/// Null if there are too many.
const JumpSlot* slotForNewerFunction(std::string_view name) {
  const auto known = std::span(newerFunctions).first(newerFunctionCount);
  const auto found = std::ranges::find(known, name, [](auto& each) { return each.name.view(); });
  if (found != known.end()) {
    return &*found;
  }
  if (newerFunctionCount == newerFunctions.size()) {
    return nullptr;
  }
  return &(newerFunctions[newerFunctionCount++] = {
               {reinterpret_cast<void*>(anywarpResolveAndJump), refuseNewerFunction}, {name}});
}

Replacement& openReplacement(size_t version) {
  Replacement& replacement = replacements[version];
  if (replacement.file.bytes().empty()) {
    const Text path{libraryFolder(), kRuntimeVersions[version].library};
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

/// `forEachFunction` calls its argument with the name and the file's address of each.
template <typename Functions>
void patch(const link_map& object, size_t version, Functions forEachFunction) {
  const Replacement& replacement = openReplacement(version);
  uint64_t begin = UINT64_MAX;
  uint64_t end = 0;
  forEachFunction([&](std::string_view name, uint64_t address) {
    if (replacement.file.findExport(name) != nullptr) {
      begin = std::min(begin, object.l_addr + address);
      end = std::max(end, object.l_addr + address + kJumpBytes);
    }
  });
  const auto protect = [&](int access) {
    const uint64_t page = begin / kPageBytes * kPageBytes;
    if (systemCall(SYS_mprotect, page, end - page, access) != 0) {
      giveUp({pathOf(object),
              ": the system does not let its static CUDA runtime be replaced. Link it with "
              "`nvcc -cudart shared`."});
    }
  };
  protect(PROT_READ | PROT_WRITE);
  const Elf64_Sym* firstExport = replacement.file.symbols(SHT_DYNSYM).symbols.data();
  forEachFunction([&](std::string_view name, uint64_t address) {
    address += object.l_addr;
    const JumpSlot* slot = nullptr;
    if (const Elf64_Sym* ours = replacement.file.findExport(name)) {
      slot = &replacement.slots[ours - firstExport];
    } else if (startsWith(name, "cuda") && address > begin && address < end) {
      slot = slotForNewerFunction(name);  // those outside are the program's own
    }
    if (slot != nullptr) {
      writeJump(reinterpret_cast<std::byte*>(address), *slot);
    }
  });
  protect(PROT_READ | PROT_EXEC);
}

void patchBySymbols(const link_map& object, size_t version, const SymbolTable& table) {
  const ElfFile& ours = openReplacement(version).file;
  patch(object, version, [&](auto visit) {
    for (const Elf64_Sym& symbol : table.symbols) {
      const char* name = table.nameOf(symbol);
      if (!isFunction(symbol) || !hasRuntimeName(name)) {
        continue;
      }
      if (hasRoomForJump(table, symbol)) {
        visit(name, symbol.st_value);
      } else if (ours.findExport(name) != nullptr) {
        giveUp({pathOf(object), ": ", name,
                " is too short to be replaced. Link it with `nvcc -cudart shared`."});
      }
    }
  });
}

void patchByFacts(const link_map& object, const StrippedRuntime& runtime) {
  noteRuntimeRelease(runtime.facts.release);
  patch(object, runtime.version(), [&](auto visit) {
    runtime.facts.forEachFunction(
        [&](std::string_view name, uint64_t offset) { visit(name, runtime.address + offset); });
  });
}

/// One that we have a replacement for.
std::optional<StrippedRuntime> strippedRuntimeOf(const link_map& object, const ElfFile& file) {
  const auto runtime =
      findStrippedRuntime(file, pathOf(object), {libraryFolder(), environmentVariable});
  return runtime && runtime->version() < kRuntimeVersions.size() ? runtime : std::nullopt;
}

/// The user's kernels, with no shared runtime to register them. Their object may never look for the
/// driver, as it may be loaded already.
bool hasStrandedKernels(const link_map& object, const ElfFile& file) {
  return registersOwnKernels(file) && (&object == mainProgram || !hasCudaName(pathOf(object)));
}

void explainUnreplaced(const link_map& object, const SymbolTable& table) {
  if (&object != mainProgram && hasCudaName(pathOf(object))) {
    complain({pathOf(object),
              " works only with NVIDIA's driver, and anywarp has no replacement for it."});
  } else if (namesStaticRuntime(table)) {
    complain({pathOf(object),
              " holds a static CUDA runtime older than version 11, which is not supported. Build "
              "it with CUDA 11, 12 or 13."});
  } else {
    complain(
        {pathOf(object),
         " holds a stripped static CUDA runtime that matches no release that anywarp knows, so "
         "it cannot be replaced. Name the libcudart_static.a that it was linked with by "
         "--cudart, or link it with `nvcc -cudart shared`."});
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
  if (const size_t version = staticRuntimeVersion(table); version < kRuntimeVersions.size()) {
    patchBySymbols(object, version, table);
  } else if (const std::optional<StrippedRuntime> runtime = strippedRuntimeOf(object, file)) {
    patchByFacts(object, *runtime);
  } else if (hasStrandedKernels(object, file)) {
    explainUnreplaced(object, table);
  }
}

bool holdsUnreplacedRuntime(const link_map& object) {
  ElfFile file = fileOf(object);
  const SymbolTable table = file.symbols(SHT_SYMTAB);
  const bool unreplaced = !strippedRuntimeOf(object, file) && holdsUnnamedRuntime(file);
  if (unreplaced && !hasStrandedKernels(object, file)) {
    explainUnreplaced(object, table);
  }
  file.close();
  return unreplaced;
}

}  // namespace anywarp::loader
