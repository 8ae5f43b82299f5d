#include "math/random/portable/engines.h"
#include "support/error.h"

namespace anywarp::math {
namespace {

/// Subsequences lie 2^`distance` steps apart.
template <typename Recurrence>
Spacing<Recurrence> spacedFrom(typename Recurrence::State state, int distance, uint64_t skipped) {
  Leap<Recurrence> leap{Recurrence::timesX({1})};
  for (int bit = 0; bit < distance; ++bit, skipped >>= 1, leap = leap.doubled()) {
    state = skipped % 2 != 0 ? leap(state) : state;
  }
  Spacing<Recurrence> spacing{state};
  for (Leap<Recurrence>& each : spacing.leaps) {
    each = leap;
    leap = leap.doubled();
  }
  return spacing;
}

template <typename Half>
Spacing<Half> spacedHalf(uint64_t outer, uint64_t inner, uint64_t skipped) {
  const uint32_t ends = Half::reduced(12345 * outer);
  return spacedFrom<Half>({ends, Half::reduced(12345 * inner), ends}, 76, skipped);
}

}  // namespace

Xorwow::Seeds Xorwow::seeds(uint64_t seed, uint64_t skipped) {
  const uint32_t a = 1099087573U * (static_cast<uint32_t>(seed) ^ 0xAAD26B49);
  const uint32_t b = 2591861531U * (static_cast<uint32_t>(seed >> 32) ^ 0xF7DCEFDD);
  return {
      spacedFrom<XorShift>({123456789 + a, 362436069 ^ a, 521288629 + b, 88675123 ^ b, 5783321 + a},
                           67, skipped),
      6615241 + a + b + kIncrement * static_cast<uint32_t>(skipped)};
}

Mrg32k3a::Seeds Mrg32k3a::seeds(uint64_t seed, uint64_t skipped) {
  const uint64_t a = seed == 0 ? 1 : static_cast<uint32_t>(seed) ^ 0x55555555;
  const uint64_t b = seed == 0 ? 1 : (seed >> 32) ^ 0xAAAAAAAA;
  return {spacedHalf<First>(a, b, skipped), spacedHalf<Second>(b, a, skipped)};
}

Philox::Seeds Philox::seeds(uint64_t seed, uint64_t skipped) { return {seed, skipped}; }

Twister::Seeds Twister::seeds(uint64_t seed, uint64_t skipped) {
  require(skipped == 0, "a Mersenne Twister has no offset");
  return {seed};
}

}  // namespace anywarp::math
