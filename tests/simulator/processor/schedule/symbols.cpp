#include "schedule/symbols.h"

#include <elf.h>

#include <cstring>
#include <optional>

namespace simulator {
namespace {

template <class T>
T readAs(Pages& pages, uint64_t address) {
  T value{};
  pages.read(address, std::as_writable_bytes(std::span(&value, 1)));
  return value;
}

/// The first segment holds the header, the dynamic symbols and the descriptors.
uint64_t headerBefore(Pages& pages, uint64_t address) {
  constexpr uint64_t kAlignment = 256;
  for (address &= -kAlignment;; address -= kAlignment) {
    const auto magic = readAs<std::array<char, SELFMAG>>(pages, address);
    if (std::memcmp(magic.data(), ELFMAG, SELFMAG) == 0) {
      return address;
    }
  }
}

std::map<int64_t, uint64_t> dynamicEntries(Pages& pages, uint64_t base) {
  std::map<int64_t, uint64_t> entries;
  const auto header = readAs<Elf64_Ehdr>(pages, base);
  for (unsigned i = 0; i < header.e_phnum; ++i) {
    const auto segment = readAs<Elf64_Phdr>(pages, base + header.e_phoff + i * sizeof(Elf64_Phdr));
    for (uint64_t at = 0; segment.p_type == PT_DYNAMIC && at < segment.p_memsz;
         at += sizeof(Elf64_Dyn)) {
      const auto entry = readAs<Elf64_Dyn>(pages, base + segment.p_vaddr + at);
      entries[entry.d_tag] = base + entry.d_un.d_ptr;
    }
  }
  return entries;
}

std::string stringAt(Pages& pages, uint64_t address) {
  std::string text;
  while (const char c = readAs<char>(pages, address++)) {
    text += c;
  }
  return text;
}

}  // namespace

std::string kernelName(Pages& pages, uint64_t descriptor) {
  try {
    const uint64_t base = headerBefore(pages, descriptor);
    std::map<int64_t, uint64_t> entries = dynamicEntries(pages, base);
    const auto count = readAs<uint32_t>(pages, entries[DT_HASH] + 4);
    for (uint32_t i = 0; i < count; ++i) {
      const auto symbol = readAs<Elf64_Sym>(pages, entries[DT_SYMTAB] + i * sizeof(Elf64_Sym));
      if (base + symbol.st_value == descriptor) {
        const std::string name = stringAt(pages, entries[DT_STRTAB] + symbol.st_name);
        return name.substr(0, name.rfind(".kd"));
      }
    }
    return "";
  } catch (const Failure&) {
    return "";  // ROCr's own kernels lie in no code object
  }
}

}  // namespace simulator
