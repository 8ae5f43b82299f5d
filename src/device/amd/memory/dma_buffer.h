// Device memory in the cards' page tables, by way of libdrm. ROCr's own functions for this call the
// same ones, but only within its reservations, for which ROCm 6.3 pins as much of the host's
// memory.
#pragma once

#include <vector>

#include "device/amd/card.h"
#include "support/file.h"

namespace anywarp::amd {

/// It takes Linux 6.8 or later.
bool hasVirtualMemory();

/// A dma-buf, as each of the cards has it. That keeps the memory alive.
class DmaBuffer {
 public:
  DmaBuffer(const Peers& peers, const File& file);

  void map(Address address, uint64_t bytes, uint64_t offset) const;
  void unmap(Address address, uint64_t bytes, uint64_t offset) const;

 private:
  std::vector<std::unique_ptr<amdgpu_bo, decltype(&amdgpu_bo_free)>> imports_;
};

}  // namespace anywarp::amd
