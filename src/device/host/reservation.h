#pragma once

#include <cstddef>
#include <cstdint>

#include "support/sizes.h"

namespace anywarp::host {

inline constexpr uint64_t kHugePageBytes = 2 * kMebibyte;

/// A range of addresses whose start becomes accessible on demand. The rest faults.
///
/// `ulimit -v` counts reserved addresses too. Under it, the range lies in a part of the address
/// space where the system puts nothing, and only what is accessible is mapped.
class Reservation {
 public:
  enum class Pages : uint8_t { Usual, Huge };

  /// `guardBytes` lie before the range.
  explicit Reservation(uint64_t bytes, uint64_t guardBytes = kHugePageBytes,
                       Pages pages = Pages::Usual);
  Reservation(const Reservation&) = delete;
  Reservation& operator=(const Reservation&) = delete;
  ~Reservation();

  /// Aligned to a huge page.
  std::byte* begin() const { return begin_; }
  uint64_t size() const { return size_; }
  uint64_t committed() const { return committed_; }

  /// Makes the first `bytes` accessible, if there is room.
  [[nodiscard]] bool commit(uint64_t bytes) { return bytes <= committed_ || grow(bytes); }
  /// Under `ulimit -v`, gives back what is accessible beyond the first `bytes`.
  void shrink(uint64_t bytes);

 private:
  bool grow(uint64_t bytes);

  void* mapping_ = nullptr;  // null under `ulimit -v`
  uint64_t mappingBytes_;
  std::byte* begin_ = nullptr;
  uint64_t size_;
  uint64_t committed_ = 0;
  Pages pages_;
};

}  // namespace anywarp::host
