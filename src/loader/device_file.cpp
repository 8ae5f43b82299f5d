#include "loader/device_file.h"

#include <sys/mman.h>

#include "loader/process.h"
#include "loader/system.h"

namespace anywarp::loader {
namespace {

void* originalStat = nullptr;
void* originalVersionedStat = nullptr;

const char* substituted(const char* path) {
  return path == std::string_view("/dev/nvidiactl") ? "/dev/null" : path;
}

int ourStat(const char* path, void* status) {
  return reinterpret_cast<decltype(&ourStat)>(originalStat)(substituted(path), status);
}

/// What programs built against glibc before 2.33 call.
int ourVersionedStat(int version, const char* path, void* status) {
  return reinterpret_cast<decltype(&ourVersionedStat)>(originalVersionedStat)(
      version, substituted(path), status);
}

/// Python has long since called it, so the slot is bound even if binding is lazy.
void rebind(void** slot, bool readOnly, void* ours, void*& original) {
  const uintptr_t page = reinterpret_cast<uintptr_t>(slot) & -kPageBytes;
  if (*slot != ours && systemCall(SYS_mprotect, page, kPageBytes, PROT_READ | PROT_WRITE) == 0) {
    original = *slot;
    *slot = ours;
    systemCall(SYS_mprotect, page, kPageBytes, readOnly ? PROT_READ : PROT_READ | PROT_WRITE);
  }
}

void rebindStat(const link_map& python) {
  ElfFile file = fileOf(python);
  const SymbolTable table = file.symbols(SHT_DYNSYM);
  const Elf64_Phdr* sealed = file.segment(PT_GNU_RELRO);
  for (const Elf64_Shdr& section : file.sections()) {
    for (const Elf64_Rela& relocation : file.relocationsIn(section)) {
      const size_t symbol = ELF64_R_SYM(relocation.r_info);
      const std::string_view name =
          symbol < table.symbols.size() ? table.nameOf(table.symbols[symbol]) : "";
      auto** slot = reinterpret_cast<void**>(python.l_addr + relocation.r_offset);
      const bool readOnly =
          sealed != nullptr && relocation.r_offset - sealed->p_vaddr < sealed->p_memsz;
      if (name == "stat64") {
        rebind(slot, readOnly, reinterpret_cast<void*>(ourStat), originalStat);
      } else if (name == "__xstat64") {
        rebind(slot, readOnly, reinterpret_cast<void*>(ourVersionedStat), originalVersionedStat);
      }
    }
  }
  file.close();
}

}  // namespace

void showDeviceFileIfWanted(const link_map& opened) {
  if (!hasInName(opened, "/xla_cuda_plugin.so")) {
    return;
  }
  for (const link_map* object = opened.l_prev; object != nullptr; object = object->l_prev) {
    if (object->l_prev == nullptr || hasInName(*object, "/libpython")) {
      rebindStat(*object);
    }
  }
}

}  // namespace anywarp::loader
