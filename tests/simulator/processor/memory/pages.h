// The translation buffer in front of the page tables.
#pragma once

#include <map>
#include <span>

#include "simulator/processor.h"

namespace simulator {

class Pages {
 public:
  explicit Pages(const PageTables& tables) : tables_(tables) {}

  /// Faults where nothing is mapped.
  const Mapping& at(uint64_t address) {
    const Mapping*& recent = recent_[(address >> 16) % recent_.size()];
    if (recent == nullptr || address - recent->start >= recent->bytes) {
      recent = &walk(address);
    }
    return *recent;
  }
  /// Past all caches.
  void read(uint64_t address, std::span<std::byte> bytes);
  void forget();

 private:
  const Mapping& walk(uint64_t address);

  const PageTables& tables_;
  std::map<uint64_t, Mapping> byEnd_;
  std::array<const Mapping*, 61> recent_{};
};

}  // namespace simulator
