#pragma once

#include <elf.h>

#include <cstring>
#include <optional>
#include <string_view>

namespace anywarp::image {

template <typename T>
std::optional<T> recordAt(std::string_view bytes, uint64_t offset) {
  if (offset > bytes.size() || bytes.size() - offset < sizeof(T)) {
    return std::nullopt;
  }
  T record;
  std::memcpy(&record, bytes.data() + offset, sizeof record);
  return record;
}

/// Reads an ELF file at any alignment. What lies outside it reads as empty.
class ElfReader {
 public:
  explicit ElfReader(std::string_view file)
      : file_(file),
        header_(
            recordAt<Elf64_Ehdr>(file.starts_with(ELFMAG) ? file : "", 0).value_or(Elf64_Ehdr{})) {}

  const Elf64_Ehdr& header() const { return header_; }

  Elf64_Shdr section(uint64_t index) const {
    return recordAt<Elf64_Shdr>(file_, header_.e_shoff + index * sizeof(Elf64_Shdr))
        .value_or(Elf64_Shdr{});
  }

  std::string_view contentsOf(const Elf64_Shdr& section) const {
    return section.sh_offset <= file_.size() ? file_.substr(section.sh_offset, section.sh_size)
                                             : "";
  }

 private:
  std::string_view file_;
  Elf64_Ehdr header_;
};

}  // namespace anywarp::image
