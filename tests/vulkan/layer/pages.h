#pragma once

#include <cstddef>
#include <cstdint>

namespace pretend {

/// Memory that can be mapped in several places, and costs nothing until it is touched.
class Pages {
 public:
  explicit Pages(uint64_t bytes);
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  /// At `place`, or anywhere if that is null.
  std::byte* map(void* place, uint64_t offset, uint64_t bytes) const;

  /// Private memory cannot be mapped twice. So these pages take its contents and its place, and
  /// give both back at their end. No other thread may write to it during either exchange.
  void standInFor(std::byte* memory);

 private:
  void giveBack() const;

  int file_;  // that holds all pages
  uint64_t start_;
  uint64_t bytes_;
  std::byte* borrowed_ = nullptr;
};

enum class Mapping { Missing, Anonymous, PrivateFile, Shared };

/// The first kind in the range that is not anonymous and private, if there is one.
Mapping mappingOf(const void* start, uint64_t bytes);

}  // namespace pretend
