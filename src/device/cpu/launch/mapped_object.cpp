// The object imports nothing and has no zeroed data, so it needs only its segments, and relative
// relocations (System V ABI, chapter 5).
#include "device/cpu/launch/mapped_object.h"

#include <elf.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <map>

#include "support/file.h"

namespace anywarp::cpu {
namespace {

std::span<const Elf64_Phdr> segmentsOf(const std::string& code) {
  const auto& header = *reinterpret_cast<const Elf64_Ehdr*>(code.data());
  return {reinterpret_cast<const Elf64_Phdr*>(code.data() + header.e_phoff), header.e_phnum};
}

bool mapSegments(std::byte* base, const std::string& code, const File& file) {
  const uint64_t page = sysconf(_SC_PAGESIZE);
  return file && std::ranges::all_of(segmentsOf(code), [&](const Elf64_Phdr& segment) {
           const uint64_t slack = segment.p_vaddr % page;
           const int rights = PROT_READ | ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0) |
                              ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0);
           return segment.p_type != PT_LOAD ||
                  mmap(base + segment.p_vaddr - slack, segment.p_filesz + slack, rights,
                       MAP_PRIVATE | MAP_FIXED, file.descriptor(),
                       static_cast<off_t>(segment.p_offset - slack)) != MAP_FAILED;
         });
}

/// Returns the descriptor.
const std::byte* relocate(std::byte* base, const std::string& code) {
  const auto dynamic = std::ranges::find(segmentsOf(code), PT_DYNAMIC, &Elf64_Phdr::p_type);
  std::map<int64_t, uint64_t> tags;
  for (const auto* entry = reinterpret_cast<const Elf64_Dyn*>(base + dynamic->p_vaddr);
       entry->d_tag != DT_NULL; ++entry) {
    tags[entry->d_tag] = entry->d_un.d_val;
  }
  require(!tags.contains(DT_JMPREL), "a kernel calls its own functions directly");
  for (const Elf64_Rela& each : std::span(reinterpret_cast<const Elf64_Rela*>(base + tags[DT_RELA]),
                                          tags[DT_RELASZ] / sizeof(Elf64_Rela))) {
    require(ELF64_R_TYPE(each.r_info) == R_X86_64_RELATIVE, "a kernel object imports nothing");
    *reinterpret_cast<std::byte**>(base + each.r_offset) = base + each.r_addend;
  }
  // The second word of the hash table is the number of symbols.
  const std::span symbols(reinterpret_cast<const Elf64_Sym*>(base + tags.at(DT_SYMTAB)),
                          reinterpret_cast<const uint32_t*>(base + tags.at(DT_HASH))[1]);
  const auto symbol = std::ranges::find(symbols, kDescriptorSymbol, [&](const Elf64_Sym& each) {
    return std::string_view(reinterpret_cast<const char*>(base + tags[DT_STRTAB] + each.st_name));
  });
  require(symbol != symbols.end(), "a kernel object exports its descriptor");
  return base + symbol->st_value;
}

}  // namespace

MappedObject::MappedObject(const CompiledKernel& compiled) {
  uint64_t bytes = 0;
  for (const Elf64_Phdr& segment : segmentsOf(compiled.code)) {
    bytes = std::max(bytes, segment.p_vaddr + segment.p_memsz);
  }
  void* place = mmap(nullptr, bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (place == MAP_FAILED) {
    fail(Status::OutOfMemory, "there is no room for its code");
  }
  auto* base = static_cast<std::byte*>(place);
  // Profilers can read symbols only from a real file. It may be gone, or on a noexec mount.
  if (!mapSegments(base, compiled.code, File(open(compiled.file.c_str(), O_RDONLY | O_CLOEXEC)))) {
    const File copy(memfd_create("anywarp-kernel", MFD_CLOEXEC));
    if (!copy || !copy.write(compiled.code) || !mapSegments(base, compiled.code, copy)) {
      const int cause = errno;
      munmap(place, bytes);
      fail(Status::OperatingSystem, "cannot map its code: {}", std::strerror(cause));
    }
  }
  memory_ = {base, bytes};
  descriptor_ = reinterpret_cast<const KernelDescriptor*>(relocate(base, compiled.code));
}

MappedObject::~MappedObject() { munmap(memory_.data(), memory_.size()); }

}  // namespace anywarp::cpu
