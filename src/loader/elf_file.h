#pragma once

#include <elf.h>

#include <span>
#include <string_view>

namespace anywarp::loader {

struct SymbolTable {
  std::span<const Elf64_Sym> symbols;
  std::span<const char> names;  // ends with a null, if there are symbols

  const char* nameOf(const Elf64_Sym& symbol) const {
    return symbol.st_name < names.size() ? &names[symbol.st_name] : "";
  }

  /// Reads no more of the symbol's name than it must.
  bool isNamed(const Elf64_Sym& symbol, std::string_view name) const {
    const char* own = nameOf(symbol);
    for (const char letter : name) {
      if (*own != letter) {
        return false;
      }
      ++own;
    }
    return *own == '\0';
  }
};

/// A program or library, mapped from its file. One that is missing or damaged has no parts.
class ElfFile {
 public:
  constexpr ElfFile() = default;

  static ElfFile open(const char* path);
  static ElfFile copyOf(std::string_view bytes);
  /// Not a destructor, so that a file can be kept in a global without an exit handler.
  void close();

  std::string_view bytes() const { return bytes_; }
  const Elf64_Phdr* segment(uint32_t type) const;
  std::span<const Elf64_Dyn> dynamicEntries() const;
  const Elf64_Shdr* sectionNamed(std::string_view name) const;
  /// None for null.
  std::string_view bytesOf(const Elf64_Shdr* section) const;
  template <typename Element>
  std::span<const Element> contentsOf(const Elf64_Shdr* section) const {
    if (section == nullptr) {
      return {};
    }
    return arrayAt<Element>(section->sh_offset, section->sh_size / sizeof(Element));
  }
  std::span<const Elf64_Shdr> sections() const { return sections_; }
  /// None unless it is a section of those that are applied on loading.
  std::span<const Elf64_Rela> relocationsIn(const Elf64_Shdr& section) const;

  /// `type` is SHT_SYMTAB or SHT_DYNSYM.
  SymbolTable symbols(uint32_t type) const;
  /// One of symbols(SHT_DYNSYM) that the file defines, or null.
  const Elf64_Sym* findExport(std::string_view name) const;

 private:
  /// Takes over a mapping.
  explicit ElfFile(std::string_view bytes);

  template <typename Element>
  std::span<const Element> arrayAt(uint64_t offset, uint64_t count) const {
    if (offset > bytes_.size() || count > (bytes_.size() - offset) / sizeof(Element)) {
      return {};
    }
    return {reinterpret_cast<const Element*>(bytes_.data() + offset), count};
  }
  const Elf64_Shdr* section(uint32_t type) const;

  std::string_view bytes_;
  std::span<const Elf64_Phdr> segments_;
  std::span<const Elf64_Shdr> sections_;
  size_t sectionNames_ = 0;  // an index into sections_
};

}  // namespace anywarp::loader
