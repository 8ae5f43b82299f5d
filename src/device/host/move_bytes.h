#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace anywarp::host {

/// As memmove, but one aligned word is stored whole: the host may be polling for a stream's value.
inline void moveBytes(std::byte* to, const std::byte* from, size_t bytes) {
  const auto moveWord = [&]<typename Word>(Word word) {
    std::memcpy(&word, from, sizeof word);
#if __has_feature(thread_sanitizer)
    // It holds a lock during the store, so a bad address must fault before that.
    __atomic_load_n(reinterpret_cast<volatile Word*>(to), __ATOMIC_RELAXED);
#endif
    __atomic_store_n(reinterpret_cast<Word*>(to), word, __ATOMIC_RELEASE);
  };
  const auto address = reinterpret_cast<uintptr_t>(to);
  if (bytes == sizeof(uint32_t) && address % bytes == 0) {
    moveWord(uint32_t{});
  } else if (bytes == sizeof(uint64_t) && address % bytes == 0) {
    moveWord(uint64_t{});
  } else {
    std::memmove(to, from, bytes);
  }
}

}  // namespace anywarp::host
