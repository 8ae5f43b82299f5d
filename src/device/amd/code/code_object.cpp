#include "device/amd/code/code_object.h"

#include <elf.h>

#include <cstring>

#include "device/amd/faults.h"

namespace anywarp::amd {
namespace {

template <typename T>
T recordAt(std::string_view image, uint64_t table, uint64_t index = 0) {
  const uint64_t offset = table + index * sizeof(T);
  require(offset <= image.size() && sizeof(T) <= image.size() - offset, "a code object is whole");
  T record;
  std::memcpy(&record, &image[offset], sizeof record);
  return record;
}

Descriptor descriptorIn(const std::string& image, std::string_view name) {
  const auto header = recordAt<Elf64_Ehdr>(image, 0);
  const auto section = [&](uint32_t index) {
    return recordAt<Elf64_Shdr>(image, header.e_shoff, index);
  };
  for (uint32_t index = 0; index < header.e_shnum; ++index) {
    const Elf64_Shdr table = section(index);
    const uint64_t count = table.sh_type == SHT_DYNSYM ? table.sh_size / sizeof(Elf64_Sym) : 0;
    for (uint64_t number = 0; number < count; ++number) {
      const auto symbol = recordAt<Elf64_Sym>(image, table.sh_offset, number);
      if (name == &image.at(section(table.sh_link).sh_offset + symbol.st_name)) {
        const Elf64_Shdr home = section(symbol.st_shndx);
        return recordAt<Descriptor>(image, home.sh_offset + symbol.st_value - home.sh_addr);
      }
    }
  }
  throw InternalError("a code object has its kernel's descriptor");
}

}  // namespace

struct CodeObject::Loaded {
  void load() {
    const Rocr& hsa = rocr();
    unload();
    check(hsa.hsa_code_object_reader_create_from_memory(image.data(), image.size(), &reader),
          "read a kernel's code");
    check(hsa.hsa_executable_create_alt(HSA_PROFILE_BASE, HSA_DEFAULT_FLOAT_ROUNDING_MODE_DEFAULT,
                                        nullptr, &executable),
          "load a kernel");
    check(hsa.hsa_executable_load_agent_code_object(executable, agent, reader, nullptr, nullptr),
          "load a kernel");
    check(hsa.hsa_executable_freeze(executable, nullptr), "load a kernel");
    hsa_executable_symbol_t found{};
    check(hsa.hsa_executable_get_symbol_by_name(executable, symbol, &agent, &found),
          "find a kernel");
    check(hsa.hsa_executable_symbol_get_info(found, HSA_EXECUTABLE_SYMBOL_INFO_KERNEL_OBJECT,
                                             &address),
          "find a kernel");
  }

  void unload() {
    if (executable.handle != 0) {
      rocr().hsa_executable_destroy(std::exchange(executable, {}));
    }
    if (reader.handle != 0) {
      rocr().hsa_code_object_reader_destroy(std::exchange(reader, {}));
    }
  }

  hsa_agent_t agent;
  std::string image;  // ROCr keeps pointing into it, for debuggers
  const char* symbol;
  hsa_code_object_reader_t reader{};
  hsa_executable_t executable{};
  uint64_t address = 0;
};

CodeObject::CodeObject(const Agent& agent, std::string image, const char* symbol)
    : loaded_(std::make_shared<Loaded>(agent.handle, std::move(image), symbol)),
      descriptor_(descriptorIn(loaded_->image, symbol)) {}

/// Unloading waits for any other kernel that is being loaded.
CodeObject::~CodeObject() {
  if (!hasFaulted() && loaded_->reader.handle != 0) {
    runUnlessFaulted([loaded = loaded_] { loaded->unload(); });
  }
}

uint64_t CodeObject::address() const {
  const std::scoped_lock lock(mutex_);
  if (address_ == 0 && runUnlessFaulted([loaded = loaded_] { loaded->load(); })) {
    address_ = loaded_->address;
  }
  return address_;
}

}  // namespace anywarp::amd
