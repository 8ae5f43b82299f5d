#include "image/image.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <memory>

#include "image/cubin.h"
#include "image/elf_reader.h"
#include "image/fatbin.h"
#include "support/error.h"

namespace anywarp::image {
namespace {

constexpr std::string_view kWrapperMagic = "\xB1\x43\x62\x46";
constexpr std::string_view kFatbinMagicText = "\x50\xED\x55\xBA";
constexpr std::string_view kElfMagic = "\177ELF";
constexpr std::string_view kArchiveMagic = "!<arch>\n";
constexpr std::string_view kByteOrderMark = "\xEF\xBB\xBF";
constexpr std::string_view kUnitSeparator = "\n// anywarp: next unit\n";

/// As in fatbinary_section.h.
struct Wrapper {
  uint32_t magic;
  uint32_t version;
  const void* fatbin;
  const void* const* linkedFatbins;  // version 2; ends with null
};

[[noreturn]] void noPtx(std::string_view what) {
  fail(Status::NoPtx, "{}, and anywarp needs PTX. {}", what, kCureForNoPtx);
}

/// NVIDIA's device runtime library, which nvcc links in and which anywarp replaces.
bool isDeviceRuntime(std::string_view text) {
  return text.find("_cuda_device_runtime_cu_") != std::string_view::npos;
}

Units ptxInObject(std::string_view bytes, uint32_t capability) {
  const std::vector<std::string_view> fatbins = fatbinsIn(bytes);
  if (fatbins.empty()) {
    noPtx("it is a cubin or another file of machine code");
  }
  return ptxInFatbins(fatbins, capability);
}

bool isUtf16(std::string_view bytes) {
  return bytes.starts_with("\xFF\xFE") || bytes.starts_with("\xFE\xFF");
}

bool isObject(std::string_view bytes) {
  return bytes.starts_with(kElfMagic) || bytes.starts_with(kArchiveMagic);
}

bool isText(std::string_view bytes) {
  return !bytes.starts_with(kFatbinMagicText) && !isObject(bytes) && !isUtf16(bytes);
}

Units ptxInText(std::string_view text) {
  text = text.substr(0, text.find('\0'));
  if (text.starts_with(kByteOrderMark)) {
    text.remove_prefix(kByteOrderMark.size());
  }
  if (isUtf16(text)) {
    fail(Status::InvalidImage, "it is UTF-16 text. Save it as UTF-8.");
  }
  if (text.find(".version") == std::string_view::npos) {
    fail(Status::InvalidImage, "it is neither a fatbin nor PTX with a .version directive");
  }
  if (text.size() > kMaxUnpackedBytes) {
    fail(Status::InvalidImage, "it has {} bytes of PTX, and the limit is {}", text.size(),
         kMaxUnpackedBytes);
  }
  Units units;
  for (size_t end = text.find(kUnitSeparator); end != std::string_view::npos;
       end = text.find(kUnitSeparator)) {
    units.emplace_back(text.substr(0, end));
    text.remove_prefix(end + kUnitSeparator.size());
  }
  units.emplace_back(text);
  // Where lines end in carriage returns alone, the first comment would swallow the rest.
  if (text.find('\n') == std::string_view::npos) {
    std::ranges::replace(units.back(), '\r', '\n');
  }
  return units;
}

/// A damaged header must not send us past the end of the program's memory.
bool isInMemory(const char* start, uint64_t bytes) {
  const uintptr_t slack = reinterpret_cast<uintptr_t>(start) % sysconf(_SC_PAGESIZE);
  return bytes <= PTRDIFF_MAX &&
         (msync(const_cast<char*>(start - slack), bytes + slack, MS_ASYNC) == 0 || errno != ENOMEM);
}

/// Up to the end of its table of sections, which is last in one with PTX. Else just its magic.
std::string_view cubinAt(const char* start) {
  const std::string_view head(start,
                              isInMemory(start, sizeof(Elf64_Ehdr)) ? sizeof(Elf64_Ehdr) : 0);
  const Elf64_Ehdr header = ElfReader(head).header();
  const uint64_t bytes = header.e_shoff + header.e_shnum * sizeof(Elf64_Shdr);
  const bool whole = header.e_machine == EM_CUDA && bytes > head.size() && isInMemory(start, bytes);
  return whole ? std::string_view(start, bytes) : kElfMagic;
}

std::string_view fatbinAt(const void* address) {
  const auto* start = static_cast<const char*>(address);
  const uint64_t bytes = fatbinBytes({start, kFatbinHeaderBytes});
  if (!isInMemory(start, bytes)) {
    fail(Status::InvalidImage,
         "the fatbin is cut short or corrupt: its {} bytes are not all in memory. Rebuild or "
         "reinstall it.",
         bytes);
  }
  return {start, bytes};
}

std::vector<std::string_view> fatbinsOf(const Wrapper& wrapper) {
  std::vector<std::string_view> fatbins;
  if (wrapper.version == 2 && wrapper.linkedFatbins != nullptr) {
    for (const void* const* part = wrapper.linkedFatbins; *part != nullptr; ++part) {
      fatbins.push_back(fatbinAt(*part));
    }
  } else if (wrapper.version == 1 && wrapper.fatbin != nullptr) {
    fatbins.push_back(fatbinAt(wrapper.fatbin));
  } else {
    fail(Status::InvalidImage, "its fatbin wrapper (version {}) is corrupt or too new",
         wrapper.version);
  }
  return fatbins;
}

}  // namespace

Units ptxInFatbins(std::span<const std::string_view> fatbins, uint32_t capability) {
  Units units;
  std::string machineTargets;
  bool hasDeviceRuntime = false;
  for (const std::string_view fatbin : fatbins) {
    const std::vector<FatbinEntry> entries = readFatbin(fatbin);
    if (const FatbinEntry* best = bestPtx(entries, capability)) {
      std::string text = unpackText(*best);
      if (isDeviceRuntime(text)) {
        hasDeviceRuntime = true;
      } else {
        units.push_back(std::move(text));
      }
    } else if (machineTargets.empty()) {
      for (const FatbinEntry& entry : entries) {
        machineTargets += formatted(" sm_{}", entry.architecture);
      }
    }
  }
  if (units.empty() && !(hasDeviceRuntime && machineTargets.empty())) {
    noPtx(machineTargets.empty() ? "it holds no device code"
                                 : "it holds only machine code, for" + machineTargets);
  }
  return units;
}

Units ptxInBytes(std::string_view bytes, uint32_t capability) {
  if (bytes.starts_with(kFatbinMagicText)) {
    return ptxInFatbins({&bytes, 1}, capability);
  }
  if (const std::string_view ptx = ptxInCubin(bytes); !ptx.empty()) {
    return ptxInText(ptx);
  }
  if (isObject(bytes)) {
    return ptxInObject(bytes, capability);
  }
  return ptxInText(bytes);
}

std::vector<std::string_view> fatbinsInMemory(const void* image) {
  const auto* text = static_cast<const char*>(image);
  const std::string_view start(text, strnlen(text, 4));
  if (start == kWrapperMagic) {
    return fatbinsOf(*static_cast<const Wrapper*>(image));
  }
  return start == kFatbinMagicText ? std::vector{fatbinAt(image)} : std::vector<std::string_view>();
}

Units ptxInMemory(const void* image, uint32_t capability) {
  const auto* text = static_cast<const char*>(image);
  const std::string_view start(text, strnlen(text, 4));
  return start == kWrapperMagic || start == kFatbinMagicText
             ? ptxInFatbins(fatbinsInMemory(image), capability)
             : ptxInBytes(start == kElfMagic ? cubinAt(text) : text, capability);
}

Units ptxInFile(const std::string& path, uint32_t capability) {
  const auto close = [](FILE* file) { std::fclose(file); };
  const std::unique_ptr<FILE, decltype(close)> file(std::fopen(path.c_str(), "rbe"));
  std::string bytes;
  std::array<char, 65536> chunk{};
  while (file && std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    bytes.append(chunk.data(), std::fread(chunk.data(), 1, chunk.size(), file.get()));
    if (bytes.size() > kMaxUnpackedBytes) {
      fail(Status::InvalidImage, "it has more than {} bytes, the limit", kMaxUnpackedBytes);
    }
  }
  if (!file || std::ferror(file.get()) != 0) {
    fail(Status::FileNotFound, "it cannot be read: {}", std::strerror(errno));
  }
  // In memory a zero ends the text, whatever follows. In a file it would hide the rest.
  const size_t zero = bytes.find('\0');
  if (bytes.find_first_not_of('\0', zero) != std::string::npos && isText(bytes)) {
    fail(Status::InvalidImage, "it is no fatbin, and as PTX it has a zero byte at offset {}", zero);
  }
  return ptxInBytes(bytes, capability);
}

std::string bundle(std::span<const std::string> units) {
  std::string text;
  for (const std::string& unit : units) {
    text += text.empty() ? "" : kUnitSeparator;
    text += unit;
  }
  return text;
}

}  // namespace anywarp::image
