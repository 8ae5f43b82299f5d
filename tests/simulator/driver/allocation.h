#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>

namespace simulator {

/// A buffer object. The simulator reaches it at an address of its own.
class Allocation {
 public:
  struct Traits {
    uint32_t gpu = 0;    // whose it is
    uint32_t flags = 0;  // KFD_IOC_ALLOC_MEM_FLAGS_*
    uint64_t bytes = 0;
  };
  using Account = std::atomic<uint64_t>;

  /// Device memory, which repeats that file until it is written. It counts in `account`.
  static std::shared_ptr<Allocation> onDevice(const Traits& traits, int garbage, Account& account);
  /// A part of a file, which the program maps too.
  static std::shared_ptr<Allocation> inFile(const Traits& traits, int file, uint64_t offset);
  static std::shared_ptr<Allocation> ofProgram(const Traits& traits, uint64_t address);
  /// What exportFile() has given, to this process or another.
  static std::shared_ptr<Allocation> import(int file);

  Allocation(const Allocation&) = delete;
  Allocation& operator=(const Allocation&) = delete;
  ~Allocation();

  const Traits& traits() const { return traits_; }
  std::byte* data() const { return data_; }
  bool isOnDevice() const;

  /// A new descriptor of its dma-buf. No GPU may be writing to it the first time.
  static int exportFile(const std::shared_ptr<Allocation>& allocation);

 private:
  Allocation(const Traits& traits, void* data, bool ownsPages);

  Traits traits_;
  std::byte* data_;
  bool ownsPages_;
  Account* account_ = nullptr;
  int exported_ = -1;
};

}  // namespace simulator
