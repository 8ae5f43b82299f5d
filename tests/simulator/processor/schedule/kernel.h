// A kernel's descriptor, and the state in which it asks its waves to start. See "Kernel
// Descriptor" and "Initial Kernel Execution State" in LLVM's AMDGPUUsage.
#pragma once

#include <vector>

#include "machine/wave.h"

namespace simulator {

using Extent = std::array<uint32_t, 3>;

/// Where a wave stands in its dispatch.
struct Position {
  Extent workgroup{};
  Extent size{};  // of this workgroup, which the end of the grid may cut
  uint32_t wave = 0;
  uint32_t waves = 0;
  uint32_t scratchSlot = 0;
};

class Kernel {
 public:
  /// Fails if the descriptor cannot be read, or does not fit the packet.
  Kernel(const Target& target, const Dispatch& dispatch, Pages& pages);

  const Allocation& allocation() const { return allocation_; }
  uint64_t entry() const { return entry_; }
  bool usesScratch() const { return dispatch_.privateBytes != 0; }
  /// Whether a workgroup's waves may lie on both units of a WGP.
  bool spansUnits() const;
  /// How many of its waves fit on one SIMD.
  uint32_t occupancy() const;

  void start(Wave& wave, const Position& position) const;

 private:
  struct Descriptor {
    uint32_t groupBytes;
    uint32_t privateBytes;
    uint32_t argumentBytes;
    uint32_t reserved;
    int64_t entry;
    std::array<uint32_t, 5> moreReserved;
    uint32_t resources3;
    uint32_t resources1;
    uint32_t resources2;
    uint16_t properties;
    uint16_t preload;
    uint32_t lastReserved;
  };
  static_assert(sizeof(Descriptor) == 64);

  void allocate();
  void checkPacket() const;
  void prepareUserRegisters(Pages& pages);
  void setScalars(Wave& wave, const Position& position) const;
  void setWorkItems(Wave& wave, const Position& position) const;

  const Target& target_;
  const Dispatch& dispatch_;
  Descriptor descriptor_{};
  Allocation allocation_;
  uint64_t entry_ = 0;
  std::vector<uint32_t> userRegisters_;
};

}  // namespace simulator
