#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "loader/elf_file.h"

namespace anywarp::inspect {

/// A file of any kind, mapped for reading.
class Binary {
 public:
  explicit Binary(std::filesystem::path path);
  Binary(const Binary&) = delete;
  Binary& operator=(const Binary&) = delete;
  ~Binary() { elf_.close(); }

  const std::filesystem::path& path() const { return path_; }
  const loader::ElfFile& elf() const { return elf_; }

  /// Null unless it is a 64-bit ELF file.
  const Elf64_Ehdr* header() const;
  /// Whether it is a program or a shared library, for any processor.
  bool isLoadable() const;

  /// The values of DT_NEEDED, DT_RPATH or the like.
  std::vector<std::string> dynamicTexts(int64_t tag) const;
  /// The symbols that another file must define.
  std::vector<std::string_view> imports() const;

 private:
  std::filesystem::path path_;
  loader::ElfFile elf_;
};

}  // namespace anywarp::inspect
