// Runs a loop in the processor's widest vectors, with the rest of the library built for any.
#pragma once

#include "support/settings.h"

/// Marks the loop and all that it calls, so that they are compiled anew for each kind of vector.
#define ANYWARP_INLINE __attribute__((always_inline))

namespace anywarp::math {

#ifdef __x86_64__

enum class SimdLevel { None, Avx2, Avx512 };

/// With ANYWARP_CPU set, it stays with AVX2.
inline SimdLevel usableSimdLevel() {
  static const SimdLevel level = [] {
    __builtin_cpu_init();
    if (__builtin_cpu_supports("x86-64-v4") && settings().cpu == "native") {
      return SimdLevel::Avx512;
    }
    return __builtin_cpu_supports("x86-64-v3") ? SimdLevel::Avx2 : SimdLevel::None;
  }();
  return level;
}

template <typename Loop>
[[gnu::target("avx512f,avx512bw,avx512dq,avx512vl,fma,f16c"), clang::min_vector_width(512)]]
void withAvx512(const Loop& loop) {
  loop();
}

template <typename Loop>
[[gnu::target("avx2,fma,f16c")]] void withAvx2(const Loop& loop) {
  loop();
}

inline bool hasWideVectors() { return usableSimdLevel() != SimdLevel::None; }
/// For code that is laid out for sixteen registers of 32 bytes, and runs under withAvx2().
inline bool hasOnlyAvx2() { return usableSimdLevel() == SimdLevel::Avx2; }

/// Only if hasWideVectors(). It spares a third copy of a large loop that has another way to go.
template <typename Loop>
void withWideVectors(const Loop& loop) {
  usableSimdLevel() == SimdLevel::Avx512 ? withAvx512(loop) : withAvx2(loop);
}

#else

inline bool hasWideVectors() { return true; }
inline bool hasOnlyAvx2() { return false; }

template <typename Loop>
void withAvx2(const Loop& loop) {
  loop();
}

template <typename Loop>
void withWideVectors(const Loop& loop) {
  loop();
}

#endif

template <typename Loop>
void vectorized(const Loop& loop) {
  hasWideVectors() ? withWideVectors(loop) : loop();
}

}  // namespace anywarp::math
