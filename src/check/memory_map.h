// The global memory that kernels may use, and what has become of each part of it.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <shared_mutex>
#include <string>
#include <vector>

#include "check/host_stack.h"

namespace anywarp::check {

/// An allocation, with guards on either side that belong to nothing.
class Region {
 public:
  Region(uint64_t begin, uint64_t bytes, uint64_t guardBytes);

  uint64_t begin() const { return begin_; }
  uint64_t bytes() const { return bytes_; }
  uint64_t guardBytes() const { return guardBytes_; }
  bool freed() const { return freed_.load(std::memory_order_relaxed); }

  /// Whether they are inside, and still allocated. The functions after it need that.
  bool allows(uint64_t address, uint64_t count) const {
    return address - begin_ <= bytes_ && count <= bytes_ - (address - begin_) && !freed();
  }

  /// Whether none of the bytes has been written.
  bool isUnwritten(uint64_t address, uint64_t count) const;
  void markWritten(uint64_t address, uint64_t count);

 private:
  friend class MemoryMap;

  uint64_t begin_;
  uint64_t bytes_;
  uint64_t guardBytes_;
  std::vector<std::atomic<uint64_t>> written_;  // a bit for each byte; empty without guards
  std::atomic<bool> freed_;

  // Under the map's lock.
  std::string name_ = "an allocation";
  bool programMustFree_ = false;
  HostStack allocation_;
  std::optional<HostStack> release_;
};

/// Thread-safe.
class MemoryMap {
 public:
  /// A multiple of 4096.
  static uint64_t guardBytesFor(uint64_t bytes);

  /// Takes a block with room for `bytes` and two guards. Returns the address for the program.
  uint64_t allocate(uint64_t block, uint64_t bytes, uint64_t guardBytes);
  /// The block stays out of use, so that late accesses are found. False if there is no such memory.
  [[nodiscard]] bool free(uint64_t address);
  /// The block that was freed first, while they hold more than `keptBytes` beside the newest.
  std::optional<uint64_t> takeFreedBlock(std::optional<uint64_t> keptBytes);

  /// Memory that is not the device's own. It has no guards, and counts as written.
  void admit(uint64_t address, uint64_t bytes);
  void dismiss(uint64_t address);

  void setName(uint64_t address, std::string name);
  /// From the first of these calls to the second, the allocation would be a leak.
  void handToProgram(uint64_t address);
  void takeFromProgram(uint64_t address);
  /// Of those at these addresses, or of all.
  void reportLeaks(const std::vector<uint64_t>* addresses = nullptr);
  void reportBadFree(uint64_t address) const;

  /// The region that the address lies in, or in whose guards.
  std::shared_ptr<Region> find(uint64_t address) const;
  /// Adds where the address lies, and who allocated and freed that.
  void describe(uint64_t address, std::vector<std::string>& details) const;

  /// For what is not a kernel. Memory that we do not know is the host's, and is allowed.
  std::shared_ptr<Region> checkRange(std::string_view subject, uint64_t address,
                                     uint64_t bytes) const;
  /// `source` is 0 for a fill.
  void noteTransfer(std::string_view subject, uint64_t destination, uint64_t source,
                    uint64_t bytes) const;

 private:
  void update(uint64_t address, auto change);
  std::shared_ptr<Region> findNearest(uint64_t address) const;

  mutable std::shared_mutex mutex_;
  std::map<uint64_t, std::shared_ptr<Region>> regions_;  // by the start of the first guard
  std::deque<std::shared_ptr<Region>> freed_;
  uint64_t freedBytes_ = 0;
};

MemoryMap& memoryMap();

}  // namespace anywarp::check
