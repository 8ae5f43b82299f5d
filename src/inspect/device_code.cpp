#include "inspect/device_code.h"

#include <algorithm>

#include "image/cubin.h"
#include "image/fatbin.h"
#include "runtime/code/device_functions.h"
#include "support/settings.h"

namespace anywarp::inspect {
namespace {

bool isPtx(std::string_view bytes) {
  const std::string_view start = bytes.substr(0, 64 << 10);
  return start.find('\0') == std::string_view::npos &&
         start.find(".version") != std::string_view::npos &&
         start.find(".target") != std::string_view::npos;
}

bool isOneModule(const Binary& file) {
  return isPtx(file.elf().bytes()) || !image::ptxInCubin(file.elf().bytes()).empty();
}

/// nvcc adds a module of machine code to each program, which is empty without separate compilation.
bool matters(std::string_view fatbin) {
  const std::vector<image::FatbinEntry> entries = image::readFatbin(fatbin);
  return std::ranges::any_of(entries, &image::FatbinEntry::isPtx) ||
         (!entries.empty() && image::hasFunctions(entries.front()));
}

}  // namespace

uint64_t DeviceModule::weight() const {
  uint64_t bytes = text != nullptr ? text->elf().bytes().size() : 1;
  for (const std::string_view fatbin : fatbins) {
    const std::vector<image::FatbinEntry> entries = image::readFatbin(fatbin);
    const image::FatbinEntry* best = image::bestPtx(entries, settings().computeCapability);
    bytes += best != nullptr ? best->unpackedBytes : 0;
  }
  return bytes;
}

image::Units DeviceModule::read() const {
  const uint32_t capability = settings().computeCapability;
  return withDeviceFunctions(text != nullptr ? image::ptxInFile(text->path(), capability)
                                             : image::ptxInFatbins(fatbins, capability));
}

std::vector<DeviceModule> deviceModulesOf(const Binary& file) {
  const loader::ElfFile& elf = file.elf();
  if (isOneModule(file)) {
    return {{.text = &file}};
  }
  const auto fatbinsIn = [&](std::string_view section) {
    return image::fatbinsIn(elf.bytesOf(elf.sectionNamed(section)));
  };
  std::vector<DeviceModule> modules;
  std::vector<std::string_view> parts = fatbinsIn("__nv_relfatbin");
  const bool separate = !parts.empty();
  if (separate) {
    modules.push_back({std::move(parts)});
  }
  for (const std::string_view fatbin :
       file.header() != nullptr ? fatbinsIn(".nv_fatbin") : image::fatbinsIn(elf.bytes())) {
    // What the parts were linked into has no PTX of its own.
    if (separate ? DeviceModule{{fatbin}}.weight() > 1 : matters(fatbin)) {
      modules.push_back({{fatbin}});
    }
  }
  return modules;
}

bool isDeviceCodeFile(const Binary& file) {
  const std::string_view bytes = file.elf().bytes();
  return isOneModule(file) || bytes.starts_with("!<arch>\n") || image::startsFatbin(bytes) ||
         (file.header() != nullptr && file.header()->e_type == ET_REL &&
          file.header()->e_machine != EM_CUDA);
}

}  // namespace anywarp::inspect
