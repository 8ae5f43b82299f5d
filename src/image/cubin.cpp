#include "image/cubin.h"

#include <vector>

#include "image/elf_reader.h"
#include "support/error.h"

namespace anywarp::image {
namespace {

constexpr std::string_view kPtxSection{".anywarp.ptx\0", 13};

}  // namespace

std::string cubinWithPtx(std::string_view cubin, std::string_view ptx) {
  const ElfReader reader(cubin);
  Elf64_Ehdr header = reader.header();
  if (header.e_shstrndx >= header.e_shnum || header.e_shnum + 1 >= SHN_LORESERVE) {
    fail(Status::InvalidImage, "the cubin is damaged, or has more than {} sections.",
         SHN_LORESERVE - 2);
  }
  std::vector<Elf64_Shdr> sections;
  sections.reserve(header.e_shnum + 1);
  for (uint64_t index = 0; index < header.e_shnum; ++index) {
    sections.push_back(reader.section(index));
  }

  std::string file(cubin);
  const std::string_view names = reader.contentsOf(sections[header.e_shstrndx]);
  sections[header.e_shstrndx].sh_offset = file.size();
  sections[header.e_shstrndx].sh_size = names.size() + kPtxSection.size();
  file.append(names).append(kPtxSection);
  sections.push_back({.sh_name = static_cast<Elf64_Word>(names.size()),
                      .sh_type = SHT_PROGBITS,
                      .sh_offset = file.size(),
                      .sh_size = ptx.size(),
                      .sh_addralign = 1});
  file.append(ptx);

  file.append(-file.size() % alignof(Elf64_Shdr), '\0');
  header.e_shoff = file.size();
  header.e_shnum = sections.size();
  file.append(reinterpret_cast<const char*>(sections.data()), sections.size() * sizeof(Elf64_Shdr));
  std::memcpy(file.data(), &header, sizeof header);
  return file;
}

std::string_view ptxInCubin(std::string_view cubin) {
  const ElfReader reader(cubin);
  const std::string_view names = reader.contentsOf(reader.section(reader.header().e_shstrndx));
  for (uint64_t index = 0; index < reader.header().e_shnum; ++index) {
    const Elf64_Shdr section = reader.section(index);
    if (section.sh_name < names.size() && names.substr(section.sh_name).starts_with(kPtxSection)) {
      return reader.contentsOf(section);
    }
  }
  return {};
}

}  // namespace anywarp::image
