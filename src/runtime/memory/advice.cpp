#include "runtime/memory/advice.h"

#include <unistd.h>

#include <utility>

namespace anywarp {
namespace {

/// The first page, and the one after the last.
std::pair<uint64_t, uint64_t> pagesOf(uint64_t offset, uint64_t bytes) {
  const uint64_t page = sysconf(_SC_PAGESIZE);
  return {offset / page, (offset + bytes + page - 1) / page};
}

MemoryPlace placeOfBoth(MemoryPlace a, MemoryPlace b) { return a == b ? a : MemoryPlace{}; }

}  // namespace

Advice::Runs::iterator Advice::splitAt(uint64_t page) {
  return runs_.emplace(page, std::prev(runs_.upper_bound(page))->second).first;
}

void Advice::change(uint64_t offset, uint64_t bytes, const std::function<void(PageAdvice&)>& edit) {
  const auto [first, end] = pagesOf(offset, bytes);
  const std::scoped_lock lock(mutex_);
  splitAt(end);
  for (auto run = splitAt(first); run != runs_.end() && run->first <= end;) {
    if (run->first < end) {
      edit(run->second);
    }
    const bool continues = run != runs_.begin() && std::prev(run)->second == run->second;
    run = continues ? runs_.erase(run) : std::next(run);
  }
}

PageAdvice Advice::common(uint64_t offset, uint64_t bytes) const {
  const auto [first, end] = pagesOf(offset, bytes);
  const std::scoped_lock lock(mutex_);
  auto run = runs_.upper_bound(first);
  PageAdvice all = std::prev(run)->second;
  for (; run != runs_.end() && run->first < end; ++run) {
    const PageAdvice& next = run->second;
    all = {.readMostly = all.readMostly && next.readMostly,
           .preferred = placeOfBoth(all.preferred, next.preferred),
           .lastPrefetch = placeOfBoth(all.lastPrefetch, next.lastPrefetch),
           .accessors = all.accessors & next.accessors};
  }
  return all;
}

}  // namespace anywarp
