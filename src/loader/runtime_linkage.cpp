#include "loader/runtime_linkage.h"

#include "loader/system.h"
#include "loader/text.h"

namespace anywarp::loader {
namespace {

constexpr std::string_view kRegistration = "__cudaRegisterFatBinary";

bool defines(const SymbolTable& table, std::string_view function) {
  return std::ranges::any_of(table.symbols, [&](const Elf64_Sym& symbol) {
    return isFunction(symbol) && table.isNamed(symbol, function);
  });
}

}  // namespace

bool isFunction(const Elf64_Sym& symbol) {
  return ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF;
}

bool hasRuntimeName(const char* name) {
  name += name[0] == '_' && name[1] == '_' ? 2 : 0;
  return name[0] == 'c' && startsWith(name, "cuda");
}

bool hasRoomForJump(const SymbolTable& table, const Elf64_Sym& function) {
  return function.st_size >= kJumpBytes ||
         std::ranges::none_of(table.symbols, [&](const Elf64_Sym& other) {
           return isFunction(other) && other.st_shndx == function.st_shndx &&
                  other.st_value > function.st_value &&
                  other.st_value < function.st_value + kJumpBytes;
         });
}

bool imports(const ElfFile& file, std::string_view function) {
  const SymbolTable table = file.symbols(SHT_DYNSYM);
  return std::ranges::any_of(table.symbols, [&](const Elf64_Sym& symbol) {
    return symbol.st_shndx == SHN_UNDEF && table.isNamed(symbol, function);
  });
}

bool namesStaticRuntime(const SymbolTable& table) { return defines(table, kRegistration); }

size_t staticRuntimeVersion(const SymbolTable& table) {
  if (!namesStaticRuntime(table)) {
    return kRuntimeVersions.size();
  }
  const auto matches = [&](const RuntimeVersion& it) { return defines(table, it.marker); };
  return std::ranges::find_if(kRuntimeVersions, matches) - kRuntimeVersions.begin();
}

bool registersOwnKernels(const ElfFile& file) {
  return file.sectionNamed(".nvFatBinSegment") != nullptr && !imports(file, kRegistration);
}

bool holdsUnnamedRuntime(const ElfFile& file) {
  // The runtime's own text for an error code, beside the name of the driver's entry that only the
  // runtime has a use for.
  const auto holds = [&](std::string_view text) {
    return file.bytes().find(text) != std::string_view::npos;
  };
  return staticRuntimeVersion(file.symbols(SHT_SYMTAB)) == kRuntimeVersions.size() &&
         !imports(file, kRegistration) && holds("GetExportTable") &&
         holds("CUDA driver version is insufficient for CUDA runtime version");
}

}  // namespace anywarp::loader
