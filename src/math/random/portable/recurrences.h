// Linear recurrences, and how to skip any number of their steps.
//
// A step satisfies its characteristic polynomial. So the remainder of x^n by that polynomial says
// which sum of the next few states is the one n steps on. It has the form of a state.
#pragma once

#include <array>
#include <cstdint>

#include "math/lanewise.h"

namespace anywarp::math {

/// XORWOW's shift register, over the field of two elements.
struct XorShift {
  using State = std::array<uint32_t, 5>;
  static constexpr int kOrder = 160;

  static ANYWARP_LANES State next(const State& it) {
    const uint32_t mixed = it[0] ^ (it[0] >> 2);
    return {it[1], it[2], it[3], it[4], it[4] ^ (it[4] << 4) ^ mixed ^ (mixed << 1)};
  }

  static ANYWARP_LANES State timesX(const State& it) {
    constexpr State kHighestPower{0x60001, 0x8610030, 0x62121, 0xf3c0035, 0xf0e};
    State product{it[0] << 1};
    for (int word = 1; word < 5; ++word) {
      product[word] = it[word] << 1 | it[word - 1] >> 31;
    }
    addMultiple(product, kHighestPower, it[4] >> 31);
    return product;
  }

  static ANYWARP_LANES uint32_t coefficient(const State& polynomial, int power) {
    return (polynomial[power / 32] >> (power % 32)) & 1;
  }

  static ANYWARP_LANES void addMultiple(State& sum, const State& term, uint32_t factor) {
    for (int word = 0; word < 5; ++word) {
      sum[word] ^= term[word] & (0 - factor);
    }
  }
};

/// One half of MRG32k3a. The factors are those of the last three residues, the oldest first.
template <uint64_t kModulus, uint64_t kSubtracted, uint64_t kMiddle, uint64_t kNewest>
struct Residues {
  using State = std::array<uint32_t, 3>;
  static constexpr int kOrder = 3;

  static ANYWARP_LANES uint32_t reduced(uint64_t number) {
    return static_cast<uint32_t>(number % kModulus);
  }

  static ANYWARP_LANES State next(const State& it) {
    return {it[1], it[2],
            reduced(kSubtracted * (kModulus - it[0]) + kMiddle * it[1] + kNewest * it[2])};
  }

  static ANYWARP_LANES State timesX(const State& it) {
    return {reduced(kSubtracted * (kModulus - it[2])), reduced(it[0] + kMiddle * it[2]),
            reduced(it[1] + kNewest * it[2])};
  }

  static ANYWARP_LANES uint32_t coefficient(const State& polynomial, int power) {
    return polynomial[power];
  }

  static ANYWARP_LANES void addMultiple(State& sum, const State& term, uint64_t factor) {
    for (int index = 0; index < kOrder; ++index) {
      sum[index] = reduced(sum[index] + term[index] * factor);
    }
  }
};

/// Applies a polynomial in `step` to a state.
template <typename Recurrence, typename State, typename Step>
ANYWARP_LANES State applyPolynomial(const State& polynomial, const Step& step, State state) {
  State sum{};
#pragma unroll 1
  for (int power = 0; power < Recurrence::kOrder; ++power, state = step(state)) {
    Recurrence::addMultiple(sum, state, Recurrence::coefficient(polynomial, power));
  }
  return sum;
}

/// A number of steps.
template <typename Recurrence>
struct Leap {
  using State = Recurrence::State;

  ANYWARP_LANES State operator()(const State& state) const {
    return applyPolynomial<Recurrence>(
        polynomial, [](const State& it) { return Recurrence::next(it); }, state);
  }

  ANYWARP_LANES Leap doubled() const {
    return {applyPolynomial<Recurrence>(
        polynomial, [](const State& it) { return Recurrence::timesX(it); }, polynomial)};
  }

  State polynomial;
};

}  // namespace anywarp::math
