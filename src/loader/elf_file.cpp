#include "loader/elf_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

#include "loader/pages.h"
#include "loader/system.h"
#include "loader/text.h"

namespace anywarp::loader {

ElfFile::ElfFile(std::string_view bytes) : bytes_(bytes) {
  const auto header = arrayAt<Elf64_Ehdr>(0, 1);
  if (!header.empty() && startsWith(bytes_, ELFMAG)) {
    segments_ = arrayAt<Elf64_Phdr>(header[0].e_phoff, header[0].e_phnum);
    sections_ = arrayAt<Elf64_Shdr>(header[0].e_shoff, header[0].e_shnum);
    sectionNames_ = header[0].e_shstrndx;
  }
}

ElfFile ElfFile::open(const char* path) {
  const long descriptor = systemCall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_CLOEXEC);
  if (descriptor < 0) {
    return {};
  }
  const long size = systemCall(SYS_lseek, descriptor, 0, SEEK_END);
  const long address = systemCall(SYS_mmap, 0, size, PROT_READ, MAP_PRIVATE, descriptor, 0);
  systemCall(SYS_close, descriptor);
  return address < 0 ? ElfFile()
                     : ElfFile({reinterpret_cast<const char*>(address), static_cast<size_t>(size)});
}

ElfFile ElfFile::copyOf(std::string_view bytes) {
  const std::span<char> copy = Pages(bytes.size()).release();
  std::copy_n(bytes.begin(), copy.size(), copy.begin());
  return ElfFile({copy.data(), copy.size()});
}

void ElfFile::close() {
  systemCall(SYS_munmap, bytes_.data(), bytes_.size());
  *this = {};
}

const Elf64_Phdr* ElfFile::segment(uint32_t type) const {
  const auto found = std::ranges::find(segments_, type, &Elf64_Phdr::p_type);
  return found != segments_.end() ? &*found : nullptr;
}

const Elf64_Shdr* ElfFile::section(uint32_t type) const {
  const auto found = std::ranges::find(sections_, type, &Elf64_Shdr::sh_type);
  return found != sections_.end() ? &*found : nullptr;
}

std::span<const Elf64_Dyn> ElfFile::dynamicEntries() const {
  return contentsOf<Elf64_Dyn>(section(SHT_DYNAMIC));
}

const Elf64_Shdr* ElfFile::sectionNamed(std::string_view name) const {
  const auto names =
      contentsOf<char>(sectionNames_ < sections_.size() ? &sections_[sectionNames_] : nullptr);
  const auto found = std::ranges::find_if(sections_, [&](const Elf64_Shdr& each) {
    const std::string_view rest = withoutPrefix({names.data(), names.size()}, each.sh_name);
    return prefixOf(rest, rest.find('\0')) == name;
  });
  return found != sections_.end() ? &*found : nullptr;
}

std::string_view ElfFile::bytesOf(const Elf64_Shdr* section) const {
  const auto bytes = contentsOf<char>(section);
  return {bytes.data(), bytes.size()};
}

std::span<const Elf64_Rela> ElfFile::relocationsIn(const Elf64_Shdr& section) const {
  const bool applied = section.sh_type == SHT_RELA && (section.sh_flags & SHF_ALLOC) != 0;
  return contentsOf<Elf64_Rela>(applied ? &section : nullptr);
}

SymbolTable ElfFile::symbols(uint32_t type) const {
  const Elf64_Shdr* table = section(type);
  if (table == nullptr || table->sh_link >= sections_.size()) {
    return {};
  }
  const auto names = contentsOf<char>(&sections_[table->sh_link]);
  if (names.empty() || names.back() != '\0') {
    return {};
  }
  return {contentsOf<Elf64_Sym>(table), names};
}

const Elf64_Sym* ElfFile::findExport(std::string_view name) const {
  // .gnu.hash: four words of header, a filter of 64-bit words, the buckets, and then a hash for
  // each symbol from the first hashed one on, whose lowest bit ends its bucket.
  const auto words = contentsOf<uint32_t>(section(SHT_GNU_HASH));
  if (words.size() < 4 || words[0] == 0) {
    return nullptr;
  }
  uint32_t hash = 5381;
  for (const char character : name) {
    hash = hash * 33 + static_cast<unsigned char>(character);
  }
  const uint64_t buckets = 4 + 2 * uint64_t{words[2]};
  const uint64_t hashes = buckets + words[0];
  if (hashes > words.size()) {
    return nullptr;
  }
  const SymbolTable table = symbols(SHT_DYNSYM);
  for (uint64_t index = words[buckets + hash % words[0]];
       index >= words[1] && index < table.symbols.size() &&
       hashes + index - words[1] < words.size();
       ++index) {
    const Elf64_Sym& symbol = table.symbols[index];
    if (symbol.st_shndx != SHN_UNDEF && table.nameOf(symbol) == name) {
      return &symbol;
    }
    if (words[hashes + index - words[1]] % 2 != 0) {
      break;
    }
  }
  return nullptr;
}

}  // namespace anywarp::loader
