#include "loader/static_runtime.h"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>

#include "loader/library_name.h"
#include "loader/process.h"
#include "loader/runtime_linkage.h"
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

constexpr std::array kResolvers{loadReplacement<0>, loadReplacement<1>};
static_assert(kResolvers.size() == kRuntimeVersions.size());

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
  return registersOwnKernels(file) && (&object == mainProgram || !hasCudaName(pathOf(object)));
}

void explainUnreplaced(const link_map& object, const SymbolTable& table) {
  if (&object != mainProgram && hasCudaName(pathOf(object))) {
    complain({pathOf(object),
              " works only with NVIDIA's driver, and anywarp has no replacement for it."});
  } else if (namesStaticRuntime(table)) {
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
  if (const size_t version = staticRuntimeVersion(table); version < kRuntimeVersions.size()) {
    patch(object, table, openReplacement(version));
  } else if (hasStrandedKernels(object, file)) {
    explainUnreplaced(object, table);
  }
}

bool holdsUnreplacedRuntime(const link_map& object) {
  ElfFile file = fileOf(object);
  const SymbolTable table = file.symbols(SHT_SYMTAB);
  const bool unreplaced = holdsIrreplaceableRuntime(file);
  if (unreplaced && !hasStrandedKernels(object, file)) {
    explainUnreplaced(object, table);
  }
  file.close();
  return unreplaced;
}

}  // namespace anywarp::loader
