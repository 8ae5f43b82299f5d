// Shares a matrix's columns among threads, so that each multiplies its own and waits for no other.
#pragma once

#include "math/host/host.h"

namespace anywarp::math {

/// Calls `task(host, first, width)`, with a host of one thread. The other factor is packed anew for
/// each strip, so they are as wide as the threads and the cache allow.
template <typename Task>
void forEachStrip(Host& host, int64_t begin, int64_t end, const Task& task) {
  constexpr int64_t kUnit = 32;
  constexpr int64_t kWidest = 256;
  if (begin >= end) {
    return;
  }
  const int64_t strips = piecesOf(end - begin, kWidest * host.threads()) * host.threads();
  const int64_t width = piecesOf(end - begin, strips * kUnit) * kUnit;
  host.forEach(piecesOf(end - begin, width), [&](Host& shared, int64_t strip) {
    Host own = shared.alone();
    const int64_t first = begin + strip * width;
    task(own, first, std::min(width, end - first));
  });
}

/// Not initialized. Its columns start on lines of the cache, and a row spreads over all its sets.
inline HostMatrix spreadTemporary(Host& host, Type type, int64_t rows, int64_t columns) {
  const int64_t inLine = 64 / sizeOf(type);
  return host.temporary(type, (piecesOf(rows, inLine) | 1) * inLine, columns)
      .block(0, 0, rows, columns);
}

}  // namespace anywarp::math
