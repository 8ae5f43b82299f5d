// A program built with ThreadSanitizer sees our threads' calls of memmove, but not our atomics.
// These tell it of the order that those give, and do nothing in any other program.
#pragma once

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming): the sanitizer's names.
extern "C" {
[[gnu::weak, gnu::visibility("default")]] void __tsan_acquire(void* address);
[[gnu::weak, gnu::visibility("default")]] void __tsan_release(void* address);
}
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)

namespace anywarp::host {

inline void announceRelease(void* address) {
  if (__tsan_release != nullptr) {
    __tsan_release(address);
  }
}

inline void announceAcquire(void* address) {
  if (__tsan_acquire != nullptr) {
    __tsan_acquire(address);
  }
}

}  // namespace anywarp::host
