// A stable merge sort in which each entry finds its own place: in its block by counting, and then
// in each pair of runs by a search of the other one.
#include "math/sparse/kernels/entries.cuh"

namespace anywarp::math {
namespace {

ANYWARP_LANES int64_t keyOf(const SortEntry& entry) {
  return int64_t{entry.major} * (int64_t{1} << 32) + (int64_t{entry.minor} - INT32_MIN);
}

ANYWARP_LANES SortEntry entryAt(const SortParameters& given, int64_t at) {
  const LineParameters& lines = given.minor;
  const auto integer = [&](const Elements& from) {
    return from.data != 0 ? storedAt<int32_t>(from.data, at) : 0;
  };
  if (lines.starts.data == 0) {
    return {integer(given.major), integer(lines.indices), integer(given.carried)};
  }
  const auto line = static_cast<int32_t>(lineOf(lines, at));
  if (line < 0 || line >= lines.lines) {
    return {given.transposes ? INT32_MAX : line};
  }
  if (!given.transposes) {
    return {line, integer(lines.indices), integer(given.carried)};
  }
  return {
      static_cast<int32_t>(checkedIndex(lines.indices, at, lines.base, given.length) + lines.base),
      line, static_cast<int32_t>(at)};
}

ANYWARP_LANES void sortBlocks(const SortParameters& given) {
  __shared__ int64_t keys[kBlockThreads];
  const int64_t first = int64_t{blockIdx.x} * kBlockThreads;
  const int count = min(given.minor.entries - first, int64_t{kBlockThreads});
  const int own = threadIdx.x;
  const SortEntry entry = own < count ? entryAt(given, first + own) : SortEntry{};
  const int64_t key = keyOf(entry);
  keys[own] = key;
  __syncthreads();
  if (own < count) {
    int before = 0;
#pragma unroll 2
    for (int other = 0; other < count; ++other) {
      before += keys[other] < key || (keys[other] == key && other < own);
    }
    storedAt<SortEntry>(given.entries, first + before) = entry;
  }
}

ANYWARP_LANES void merge(const MergeParameters& given) {
  if (const int64_t at = threadInGrid(); at < given.count) {
    const SortEntry entry = storedAt<SortEntry>(given.from, at);
    const bool isSecond = (at & given.run) != 0;
    const int64_t other = (at & -given.run) ^ given.run;
    const int64_t end = firstFailing(other, min(other + given.run, given.count), [&](int64_t it) {
      const int64_t key = keyOf(storedAt<SortEntry>(given.from, it));
      return isSecond ? key <= keyOf(entry) : key < keyOf(entry);
    });
    storedAt<SortEntry>(given.to, (at & ~given.run) + (end - other)) = entry;
  }
}

ANYWARP_LANES void storeSorted(const SortParameters& given) {
  const LineParameters& lines = given.minor;
  const int64_t at = threadInGrid();
  if (at >= lines.entries) {
    return;
  }
  const SortEntry entry = storedAt<SortEntry>(given.entries, at);
  if (given.transposes) {
    if (entry.major - lines.base < given.length) {
      storeIfPresent(given.newIndices, at, entry.minor + lines.base);
      if (given.newValues != 0) {
        moveValue(given.form, given.values, entry.carried, given.newValues, at);
      }
    }
  } else if (lines.starts.data == 0 || (entry.major >= 0 && entry.major < lines.lines)) {
    storeIfPresent(given.major, at, entry.major);
    storeIfPresent(lines.indices, at, entry.minor);
    storeIfPresent(given.carried, at, entry.carried);
  }
}

}  // namespace

ANYWARP_KERNEL(anywarp_sortBlocks_i, SortParameters, kBlockThreads, sortBlocks)
ANYWARP_KERNEL(anywarp_merge_i, MergeParameters, kBlockThreads, merge)
ANYWARP_KERNEL(anywarp_storeSorted_i, SortParameters, kBlockThreads, storeSorted)

}  // namespace anywarp::math
