#pragma once

#include <cstddef>
#include <cstdint>

namespace anywarp::cpu {

inline constexpr uint64_t kMebibyte = 1 << 20;
inline constexpr uint64_t kHugePageBytes = 2 * kMebibyte;

constexpr uint64_t roundUp(uint64_t value, uint64_t multiple) {
  return (value + multiple - 1) / multiple * multiple;
}

/// A range of addresses whose start becomes accessible on demand. The rest faults.
class Reservation {
 public:
  /// Takes less than `wanted` if the address space is limited. `guardBytes` lie before the range.
  explicit Reservation(uint64_t wanted, uint64_t guardBytes = kHugePageBytes);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  /// Aligned to a huge page.
  std::byte* begin() const { return begin_; }
  uint64_t size() const { return size_; }

  /// Makes the first `bytes` accessible, if there is room.
  [[nodiscard]] bool commit(uint64_t bytes) { return bytes <= committed_ || grow(bytes); }

 private:
  bool grow(uint64_t bytes);

  void* mapping_ = nullptr;
  uint64_t mappingBytes_ = 0;
  std::byte* begin_ = nullptr;
  uint64_t size_;
  uint64_t committed_ = 0;
};

}  // namespace anywarp::cpu
