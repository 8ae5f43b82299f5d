#pragma once

#include <cstddef>
#include <cstdint>

namespace pretend {

/// Memory that can be mapped in several places, and costs nothing until it is touched.
class Pages {
 public:
  explicit Pages(uint64_t bytes);
  /// Those of a file of their own, which they close.
  Pages(uint64_t bytes, int file) : file_(file), start_(0), bytes_(bytes), ownsFile_(true) {}
  Pages(const Pages&) = delete;
  Pages& operator=(const Pages&) = delete;
  ~Pages();

  /// Negative unless it is their own.
  int ownFile() const { return ownsFile_ ? file_ : -1; }

  /// At `place`, or anywhere if that is null.
  std::byte* map(void* place, uint64_t offset, uint64_t bytes) const;

  /// Private memory cannot be mapped twice. So these pages take its contents and its place, and
  /// give both back at their end. No other thread may write to it during either exchange.
  void standInFor(std::byte* memory);

 private:
  void giveBack() const;

  int file_;  // it holds all pages, but for those that have their own
  uint64_t start_;
  uint64_t bytes_;
  bool ownsFile_ = false;
  std::byte* borrowed_ = nullptr;
};

enum class Mapping { Missing, Anonymous, PrivateFile, Shared };

/// The first kind in the range that is not anonymous and private, if there is one.
Mapping mappingOf(const void* start, uint64_t bytes);

}  // namespace pretend
