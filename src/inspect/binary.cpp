#include "inspect/binary.h"

namespace anywarp::inspect {

Binary::Binary(std::filesystem::path path)
    : path_(std::move(path)), elf_(loader::ElfFile::open(path_.c_str())) {}

const Elf64_Ehdr* Binary::header() const {
  const std::string_view bytes = elf_.bytes();
  const bool isElf = bytes.size() >= sizeof(Elf64_Ehdr) && bytes.starts_with(ELFMAG) &&
                     bytes[EI_CLASS] == ELFCLASS64;
  return isElf ? reinterpret_cast<const Elf64_Ehdr*>(std::to_address(bytes.begin())) : nullptr;
}

bool Binary::isLoadable() const {
  const Elf64_Ehdr* it = header();
  return it != nullptr && it->e_machine != EM_CUDA &&
         (it->e_type == ET_EXEC || it->e_type == ET_DYN);
}

std::vector<std::string> Binary::dynamicTexts(int64_t tag) const {
  const std::span<const char> names = elf_.symbols(SHT_DYNSYM).names;
  std::vector<std::string> texts;
  for (const Elf64_Dyn& entry : elf_.dynamicEntries()) {
    if (entry.d_tag == tag && entry.d_un.d_val < names.size()) {
      texts.emplace_back(&names[entry.d_un.d_val]);
    }
  }
  return texts;
}

std::vector<std::string_view> Binary::imports() const {
  const loader::SymbolTable table = elf_.symbols(SHT_DYNSYM);
  std::vector<std::string_view> names;
  for (const Elf64_Sym& symbol : table.symbols) {
    if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) == STB_GLOBAL) {
      names.emplace_back(table.nameOf(symbol));
    }
  }
  return names;
}

}  // namespace anywarp::inspect
