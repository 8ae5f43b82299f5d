#include "memory/pages.h"

#include "machine/fault.h"

namespace simulator {

void Pages::read(uint64_t address, std::span<std::byte> bytes) {
  for (std::byte& byte : bytes) {
    const Mapping& mapping = at(address);
    byte = mapping.data[address++ - mapping.start];
  }
}

void Pages::forget() {
  recent_ = {};
  byEnd_.clear();
}

const Mapping& Pages::walk(uint64_t address) {
  const auto known = byEnd_.upper_bound(address);
  if (known != byEnd_.end() && known->second.start <= address) {
    return known->second;
  }
  const std::optional<Mapping> mapping = tables_.find(address);
  if (!mapping) {
    pageFault(address, "is not mapped");
  }
  return byEnd_[mapping->start + mapping->bytes] = *mapping;
}

}  // namespace simulator
