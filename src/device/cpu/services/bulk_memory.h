#pragma once

#include "device/cpu/launch/running_block.h"
#include "protocol/bulk_copy.h"

namespace anywarp::cpu {

/// Moves runs of bytes for one thread. With --check, each word counts as an access of that thread.
/// Throws Error for a run that leaves shared memory.
class BulkMemory {
 public:
  /// Checks report a run that does not start at a multiple of `alignment`.
  BulkMemory(const RunningBlock& block, uint32_t thread, uint32_t alignment)
      : block_(block), thread_(block.checkedThread(thread)), alignment_(alignment) {}

  /// `byteMask` has a bit for each byte in 16.
  void copy(Address to, Address from, uint32_t bytes, uint32_t byteMask = kEveryByte) const;
  void copyAsTf32(Address to, Address from, uint32_t bytes, bool flushes) const;
  void fill(Address to, uint32_t bytes, uint16_t pattern) const;
  void reduce(Address to, Address from, uint32_t bytes, BulkReduction reduction,
              BulkElement element) const;
  TensorMap readMap(Address address) const;

 private:
  struct Run {
    Address to = 0;
    std::optional<Address> from;
    uint32_t bytes = 0;
    uint32_t elementBytes = 0;  // not 0 if elements are updated, and not overwritten
  };

  /// Has `act` work on the whole run, or on each word of it that the checks allow.
  void perform(const Run& run, auto act) const;
  /// Returns whether to go ahead. If only the source is bad, a copy gives zeros.
  bool checkWord(const Run& run, uint32_t offset, uint32_t bytes) const;
  void expectWithinShared(Address start, uint32_t bytes) const;

  const RunningBlock& block_;
  uint32_t thread_;
  uint32_t alignment_;
};

}  // namespace anywarp::cpu
