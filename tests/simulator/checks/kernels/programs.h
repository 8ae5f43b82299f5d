// The parts of programs.hip that the host runs as well.
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

// NOLINTBEGIN(modernize-avoid-c-arrays)
namespace programs {

// NOLINTNEXTLINE(misc-no-recursion)
[[gnu::noinline]] inline uint32_t descend(uint32_t x, uint32_t depth) {
  volatile uint16_t frame[5];
  frame[x % 5] = x;
  return depth == 0 ? x : descend(x * 3 + 1, depth - 1) * 5 + frame[x % 5];
}

inline uint32_t twice(uint32_t x) { return 2 * x; }
inline uint32_t square(uint32_t x) { return x * x; }

/// A loop that diverges, an array in registers, one in scratch, recursion and an indirect call.
inline uint32_t work(uint32_t x) {
  using Registers = uint32_t __attribute__((ext_vector_type(16)));
  static uint32_t (*const kFunctions[])(uint32_t) = {twice, square};
  Registers registers = x;
  uint8_t bytes[301];
  for (uint32_t i = 0; i < 301; ++i) {
    bytes[i] = i * x;
  }
  for (uint32_t steps = x % 23; steps > 0; --steps) {
    x = x % 2 == 0 ? x / 2 + bytes[x % 301] : 3 * x + registers[x % 16];
    registers[x / 16 % 16] = x;
  }
  return descend(kFunctions[x % 2](x), x % 7);
}

struct Record {
  int8_t bytes[3];
  uint8_t unsignedByte;
  int16_t shorts[2];
  uint32_t words[3];
  uint64_t longs[3];
};

inline void mix(const Record& from, Record& to) {
  const Record old = from;
  to.bytes[0] = old.bytes[2];
  to.bytes[1] = old.words[1] >> 16;
  to.bytes[2] = old.shorts[1] >> 3;
  to.unsignedByte = old.bytes[1] < 0;
  to.shorts[0] = old.bytes[0];  // NOLINT(bugprone-signed-char-misuse)
  to.shorts[1] = old.unsignedByte;
  for (int i = 0; i < 3; ++i) {
    to.words[i] = old.words[2 - i] + old.shorts[0];
    to.longs[i] = old.longs[(i + 1) % 3] + old.words[i];
  }
}

inline constexpr uint32_t kValues = 1024;

template <class Signed, class Unsigned, class Float>
struct TotalsOf {
  Unsigned sum, difference, all, any, odd, least, most, swapped;
  Signed signedLeast, signedMost;
  Float floatSum, floatMost;

  template <int Scope>
  void add(Unsigned x) {
    constexpr int kOrder = __ATOMIC_RELAXED;
    __scoped_atomic_fetch_add(&sum, x, kOrder, Scope);
    __scoped_atomic_fetch_sub(&difference, x, kOrder, Scope);
    __scoped_atomic_fetch_and(&all, x | 0x50505, kOrder, Scope);
    __scoped_atomic_fetch_or(&any, x & 0x30303, kOrder, Scope);
    __scoped_atomic_fetch_xor(&odd, x, kOrder, Scope);
    __scoped_atomic_fetch_min(&least, x, kOrder, Scope);
    __scoped_atomic_fetch_max(&most, x, kOrder, Scope);
    __scoped_atomic_fetch_min(&signedLeast, x, kOrder, Scope);
    __scoped_atomic_fetch_max(&signedMost, x, kOrder, Scope);
    __scoped_atomic_fetch_add(&floatSum, static_cast<Float>(x % 100), kOrder, Scope);
    __scoped_atomic_fetch_max(&floatMost, static_cast<Float>(x), kOrder, Scope);
    Unsigned seen = 0;
    while (!__scoped_atomic_compare_exchange_n(&swapped, &seen, seen + x, false, kOrder, kOrder,
                                               Scope)) {
    }
  }
};

struct Totals {
  TotalsOf<int32_t, uint32_t, float> narrow;
  TotalsOf<int64_t, uint64_t, double> wide;
};

template <int Scope>
void accumulate(Totals& totals, uint32_t x) {
  totals.narrow.add<Scope>(x);
  totals.wide.add<Scope>(x * 0x9e3779b97f4a7c15);
}

}  // namespace programs
// NOLINTEND(modernize-avoid-c-arrays)
