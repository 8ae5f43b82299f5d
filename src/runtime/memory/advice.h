// What the program has said about pages of managed memory. They never move, so it is kept only to
// be read back.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <mutex>

namespace anywarp {

/// The API's CUmemLocation. Type 0 is nowhere.
struct MemoryPlace {
  int type = 0;
  int id = 0;

  bool operator==(const MemoryPlace&) const = default;
};

struct PageAdvice {
  bool readMostly = false;
  MemoryPlace preferred;
  MemoryPlace lastPrefetch;
  uint32_t accessors = 0;  // a bit for each processor

  bool operator==(const PageAdvice&) const = default;
};

/// That of one allocation. A range is offsets into it, is not empty, and is widened to whole pages.
/// Thread-safe.
class Advice {
 public:
  void change(uint64_t offset, uint64_t bytes, const std::function<void(PageAdvice&)>& edit);
  /// What holds for every page of the range.
  PageAdvice common(uint64_t offset, uint64_t bytes) const;

 private:
  using Runs = std::map<uint64_t, PageAdvice>;

  Runs::iterator splitAt(uint64_t page);

  mutable std::mutex mutex_;
  Runs runs_{{0, {}}};  // by their first pages; neighbours differ
};

}  // namespace anywarp
