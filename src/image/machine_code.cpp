#include "image/machine_code.h"

#include "image/elf_reader.h"
#include "image/fatbin.h"

namespace anywarp::image {
namespace {

/// Machine code runs on later minor versions of its architecture.
const FatbinEntry* bestMachineCode(std::span<const FatbinEntry> entries, uint32_t capability) {
  const FatbinEntry* best = nullptr;
  for (const FatbinEntry& entry : entries) {
    if (!entry.isPtx && entry.architecture / 10 == capability / 10 &&
        entry.architecture <= capability &&
        (best == nullptr || entry.architecture > best->architecture)) {
      best = &entry;
    }
  }
  return best;
}

void addFunctions(std::string_view file, FunctionSizes& sizes) {
  const ElfReader reader(file);
  for (uint64_t index = 0; index < reader.header().e_shnum; ++index) {
    const Elf64_Shdr section = reader.section(index);
    if (section.sh_type != SHT_SYMTAB) {
      continue;
    }
    const std::string_view symbols = reader.contentsOf(section);
    const std::string_view names = reader.contentsOf(reader.section(section.sh_link));
    for (uint64_t at = 0; const auto symbol = recordAt<Elf64_Sym>(symbols, at);
         at += sizeof(Elf64_Sym)) {
      if (ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && symbol->st_size != 0 &&
          symbol->st_name < names.size()) {
        const std::string_view name = names.substr(symbol->st_name);
        sizes.emplace(name.substr(0, name.find('\0')), symbol->st_size);
      }
    }
  }
}

}  // namespace

FunctionSizes foreignFunctions(std::span<const std::string_view> fatbins, uint32_t capability) {
  FunctionSizes sizes;
  for (const std::string_view fatbin : fatbins) {
    const std::vector<FatbinEntry> entries = readFatbin(fatbin);
    const FatbinEntry* ptx = bestPtx(entries, capability);
    const FatbinEntry* code = bestMachineCode(entries, capability);
    if (ptx != nullptr && code != nullptr && code->unpackedBytes <= kMaxUnpackedBytes &&
        (ptx->architecture != code->architecture || ptx->specific != code->specific)) {
      addFunctions(unpack(*code), sizes);
    }
  }
  return sizes;
}

}  // namespace anywarp::image
