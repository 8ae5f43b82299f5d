#include "loader/stripped/describe.h"

#include <ar.h>

#include "loader/pages.h"
#include "loader/runtime_linkage.h"
#include "loader/stripped/facts.h"

namespace anywarp::loader {
namespace {

/// The bytes around a relocation's offset that a linker may write.
struct Reach {
  uint64_t before;
  uint64_t after;
};

/// Some let it rewrite their instructions, as the x86-64 psABI's chapters on linker optimization
/// and on thread-local storage say.
Reach reachOf(uint32_t type) {
  switch (type) {
    case R_X86_64_64:
    case R_X86_64_PC64:
    case R_X86_64_DTPOFF64:
    case R_X86_64_GOTOFF64:
      return {0, 8};
    case R_X86_64_GOTPCREL:
    case R_X86_64_GOTPCRELX:
      return {2, 4};
    case R_X86_64_REX_GOTPCRELX:
    case R_X86_64_GOTTPOFF:
      return {3, 4};
    case R_X86_64_TLSLD:
      return {3, 9};
    case R_X86_64_TLSGD:
      return {4, 12};
    default:
      return {0, 4};
  }
}

/// Has no parts if no member is the runtime.
ElfFile runtimeMemberOf(std::string_view archive) {
  if (!startsWith(archive, ARMAG)) {
    return {};
  }
  for (std::string_view rest = withoutPrefix(archive, SARMAG); rest.size() > sizeof(ar_hdr);) {
    const std::string_view size =
        prefixOf(withoutPrefix(rest, offsetof(ar_hdr, ar_size)), sizeof(ar_hdr::ar_size));
    const uint64_t bytes = TableReader(size).number();
    rest = withoutPrefix(rest, sizeof(ar_hdr));
    ElfFile member = ElfFile::copyOf(prefixOf(rest, bytes));
    if (namesStaticRuntime(member.symbols(SHT_SYMTAB))) {
      return member;
    }
    member.close();
    rest = withoutPrefix(rest, bytes + bytes % 2);
  }
  return {};
}

class Description {
 public:
  Description(const ElfFile& object, const Elf64_Shdr& section)
      : object_(object),
        index_(&section - object.sections().data()),
        code_(object.bytesOf(&section)),
        relocated_(code_.size()) {}

  bool write(std::string_view release, FactsText& facts) {
    if (relocated_.bytes().empty()) {
      return false;
    }
    markRelocations();
    // The first line needs the runs, which stand second.
    facts.clear();
    writeRuns(facts);
    const uint64_t anchor = (longest_.offset + longest_.bytes / 2) / kAnchorBytes * kAnchorBytes;
    if (longest_.bytes < 4 * kAnchorBytes) {
      return false;
    }
    const std::array numbers{code_.size(), anchor, hashOfAnchor(&code_[anchor]),
                             hashOfRuns(code_, facts.view(), kHeadRuns),
                             hashOfRuns(code_, facts.view())};
    facts.clear();
    facts.append(release);
    for (const uint64_t number : numbers) {
      facts.append(" ");
      facts.appendNumber(number);
    }
    facts.append("\n");
    writeRuns(facts);
    facts.append("\n");
    const bool patchable = writeFunctions(facts);
    facts.append("\n");
    return patchable && !facts.isFull();
  }

 private:
  struct Run {
    uint64_t offset = 0;
    uint64_t bytes = 0;
  };

  void markRelocations() {
    for (const Elf64_Shdr& section : object_.sections()) {
      if (section.sh_type != SHT_RELA || section.sh_info != index_) {
        continue;
      }
      for (const Elf64_Rela& relocation : object_.contentsOf<Elf64_Rela>(&section)) {
        const auto [before, after] = reachOf(ELF64_R_TYPE(relocation.r_info));
        const uint64_t end = std::min(relocation.r_offset + after, code_.size());
        for (uint64_t at = std::max(relocation.r_offset, before) - before; at < end; ++at) {
          relocated_.bytes()[at] = 1;
        }
      }
    }
  }

  void writeRuns(FactsText& facts) {
    const std::span<const char> relocated = relocated_.bytes();
    for (uint64_t at = 0; at < code_.size();) {
      Run kept{at};
      for (; at < code_.size() && relocated[at] == 0; ++at) {
        ++kept.bytes;
      }
      char letter = 'a';
      for (; at < code_.size() && relocated[at] != 0 && letter < 'z'; ++at) {
        ++letter;
      }
      facts.appendNumber(kept.bytes);
      facts.append({&letter, 1});
      longest_ = kept.bytes > longest_.bytes ? kept : longest_;
    }
  }

  /// Returns false if some function could not be replaced.
  bool writeFunctions(FactsText& facts) const {
    const SymbolTable table = object_.symbols(SHT_SYMTAB);
    std::string_view separator;
    for (const Elf64_Sym& symbol : table.symbols) {
      if (!isFunction(symbol) || !hasRuntimeName(table.nameOf(symbol)) ||
          ELF64_ST_BIND(symbol.st_info) != STB_GLOBAL) {
        continue;
      }
      if (symbol.st_shndx != index_ || symbol.st_value >= code_.size() ||
          !hasRoomForJump(table, symbol)) {
        return false;
      }
      facts.append(separator);
      facts.append(table.nameOf(symbol));
      facts.append(separator = " ");
      facts.appendNumber(symbol.st_value);
    }
    return true;
  }

  const ElfFile& object_;
  uint64_t index_;
  std::string_view code_;
  Pages relocated_;  // a flag for each byte of the code
  Run longest_;
};

}  // namespace

bool describeArchive(const char* path, std::string_view release, FactsText& facts) {
  ElfFile archive = ElfFile::open(path);
  ElfFile object = runtimeMemberOf(archive.bytes());
  archive.close();
  const Elf64_Shdr* code = object.sectionNamed(".text");
  const bool described = code != nullptr && code->sh_addralign >= kAnchorBytes &&
                         Description(object, *code).write(release, facts);
  object.close();
  return described;
}

}  // namespace anywarp::loader
