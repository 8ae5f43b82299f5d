#include "loader/refusals.h"

#include <sys/mman.h>

#include "loader/process.h"
#include "loader/system.h"

namespace anywarp::loader {
namespace {

long refuseFiles() {
  constexpr long kPlatformNotSupported = 5007;
  complain({"cuFile is not supported. Read the file on the host, and copy it."});
  return kPlatformNotSupported;
}

struct Refusal {
  std::string_view library;
  std::array<std::string_view, 4> functions;  // how their names start
  long (*answer)();
};

constexpr std::array kRefusals{
    Refusal{"/libcufile.so",
            {"cuFileDriverOpen", "cuFileBufRegister", "cuFileHandleRegister", "cuFileBatchIOSetUp"},
            refuseFiles},
};

std::array<JumpSlot, kRefusals.size()> slots;

void divert(uint64_t address, const JumpSlot& slot) {
  const uint64_t page = address / kPageBytes * kPageBytes;
  const uint64_t bytes = address + kJumpBytes - page;
  if (systemCall(SYS_mprotect, page, bytes, PROT_READ | PROT_WRITE) == 0) {
    writeJump(reinterpret_cast<std::byte*>(address), slot);
    systemCall(SYS_mprotect, page, bytes, PROT_READ | PROT_EXEC);
  }
}

}  // namespace

void refuseIfUnusable(const link_map& object, const ElfFile& file) {
  for (size_t index = 0; index < kRefusals.size(); ++index) {
    const Refusal& refusal = kRefusals[index];
    if (!hasInName(object, refusal.library)) {
      continue;
    }
    slots[index].target = reinterpret_cast<void*>(refusal.answer);
    const SymbolTable table = file.symbols(SHT_DYNSYM);
    for (const Elf64_Sym& symbol : table.symbols) {
      for (const std::string_view start : refusal.functions) {
        if (!start.empty() && symbol.st_size >= kJumpBytes &&
            startsWith(table.nameOf(symbol), start)) {
          divert(object.l_addr + symbol.st_value, slots[index]);
        }
      }
    }
  }
}

}  // namespace anywarp::loader
