// The program's addresses, as gpu::LaunchHeader describes them. A driver's own may be negative, or
// in use on the host, so the program sees each less the bias, in a range that the host keeps free.
// What cannot lie there, and all that the host must reach, lies in the window.
#pragma once

#include <cstdint>
#include <memory>
#include <mutex>

#include "device/gpu/memory/free_ranges.h"
#include "device/vulkan/memory/buffer.h"

namespace anywarp::vulkan {

/// Thread-safe.
class AddressSpace {
 public:
  /// The window's table has an entry for each.
  static constexpr uint64_t kGranuleBytes = uint64_t{1} << gpu::kGranuleBits;

  /// Addresses that are reserved on the host, and inaccessible at first.
  class Claim {
   public:
    Claim(AddressSpace& space, Address start, uint64_t bytes)
        : space_(space), start_(start), bytes_(bytes) {}
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim() { space_.release(start_, bytes_); }

    Address start() const { return start_; }

   private:
    AddressSpace& space_;
    Address start_;
    uint64_t bytes_;
  };

  explicit AddressSpace(const LogicalDevice& device);

  /// Where kernels will find this range of the device's.
  std::unique_ptr<Claim> claimFor(Address onDevice, uint64_t bytes);
  /// Whole granules of the window, which lead nowhere yet.
  std::unique_ptr<Claim> claimInWindow(uint64_t bytes, uint64_t alignment = kGranuleBytes);
  /// Has the granules from `start` on lead to `onDevice`. Running kernels must not be using them.
  void translate(Address start, uint64_t bytes, Address onDevice);
  /// Has them lead nowhere again.
  void untranslate(Address start, uint64_t bytes) { translate(start, bytes, start + bias_); }

  uint64_t bias() const { return bias_; }
  Address window() const { return window_; }
  /// The table's address on the device.
  Address translations() const { return translations_.address(); }
  /// Whether adding an offset to the value could give an address in the window.
  bool isNearWindow(uint64_t value) const;

 private:
  void release(Address start, uint64_t bytes);

  Buffer translations_;
  uint64_t bias_;
  Address window_;
  std::mutex mutex_;
  gpu::FreeRanges unclaimed_;
};

}  // namespace anywarp::vulkan
