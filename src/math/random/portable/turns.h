// cuRAND's order: subsequences take turns, and a turn gives one number, one pair of normal ones, or
// with Philox four numbers.
#pragma once

#include <bit>

#include "math/random/portable/engines.h"
#include "math/random/portable/variates.h"

namespace anywarp::math {

template <typename T, size_t kSize, typename Function>
ANYWARP_LANES auto mapped(const std::array<T, kSize>& values, const Function& function) {
  std::array<decltype(function(T{})), kSize> results;
  for (size_t index = 0; index < kSize; ++index) {
    results[index] = function(values[index]);
  }
  return results;
}

ANYWARP_LANES double uniformOfPair(uint32_t low, uint32_t high) {
  return uniformDouble(low ^ (uint64_t{high} << 21));
}

/// cuRAND scales MRG32k3a's words by these, in doubles.
inline constexpr double kMrgToWord = 1.000000048662;
inline constexpr double kMrgToUniform = 2.3283065498378288e-10;

#ifdef __CUDACC__

/// The product of a word and a double, rounded as a double is: `digits` / 2^`shift`, times the
/// power of two that is in the factor.
struct RoundedProduct {
  static constexpr uint64_t kOne = uint64_t{1} << 52;

  static constexpr uint64_t digitsOf(double factor) {
    return kOne | (std::bit_cast<uint64_t>(factor) % kOne);
  }

  ANYWARP_LANES RoundedProduct(uint32_t word, uint64_t factor) {
    const uint64_t low = (factor & UINT32_MAX) * word;
    const uint64_t high = (factor >> 32) * word + (low >> 32);
    const int dropped = 43 - __clzll(high);
    digits = high << (32 - dropped) | (low & UINT32_MAX) >> dropped;
    const auto rest = static_cast<uint32_t>(low << (32 - dropped));
    digits += rest > 0x80000000 - digits % 2;
    shift = 52 - dropped;
  }

  uint64_t digits;
  int shift;
};

ANYWARP_LANES uint32_t wordOfMrg(uint32_t number) {
  constexpr uint64_t kFactor = RoundedProduct::digitsOf(kMrgToWord);
  const RoundedProduct product(number, kFactor);
  return product.digits >> product.shift;
}

ANYWARP_LANES float floatOfMrg(uint32_t number) {
  constexpr uint64_t kFactor = RoundedProduct::digitsOf(kMrgToUniform);
  const RoundedProduct product(number, kFactor);
  return __ull2float_rn(product.digits) * __int_as_float((127 - 32 - product.shift) << 23);
}

#else

inline uint32_t wordOfMrg(uint32_t number) { return static_cast<uint64_t>(number * kMrgToWord); }
inline float floatOfMrg(uint32_t number) { return static_cast<float>(number * kMrgToUniform); }

#endif

template <typename Source>
ANYWARP_LANES auto wordsOf(Source& engine) {
  return std::array{engine()};
}
ANYWARP_LANES auto wordsOf(Philox& engine) { return engine(); }
ANYWARP_LANES auto wordsOf(Mrg32k3a& engine) { return std::array{wordOfMrg(engine())}; }

template <typename Source>
ANYWARP_LANES auto uniformsOf(Source& engine, float /*type*/) {
  return mapped(wordsOf(engine), [](uint32_t word) { return uniformFloat(word); });
}
ANYWARP_LANES auto uniformsOf(Twister& engine, double /*type*/) {
  return std::array{uniformDouble(engine())};
}
ANYWARP_LANES auto uniformsOf(Xorwow& engine, double /*type*/) {
  const uint32_t low = engine();
  return std::array{uniformOfPair(low, engine())};
}
ANYWARP_LANES auto uniformsOf(Philox& engine, double /*type*/) {
  const auto a = engine();
  const auto b = engine();
  return std::array{uniformOfPair(a[0], a[1]), uniformOfPair(a[2], a[3]), uniformOfPair(b[0], b[1]),
                    uniformOfPair(b[2], b[3])};
}
ANYWARP_LANES auto uniformsOf(Mrg32k3a& engine, double /*type*/) {
  return std::array{engine() * kMrgToUniform};
}
ANYWARP_LANES auto uniformsOf(Mrg32k3a& engine, float /*type*/) {
  return std::array{floatOfMrg(engine())};
}

template <typename Source, typename T>
ANYWARP_LANES auto standardNormalsOf(Source& engine, T type) {
  const T first = uniformsOf(engine, type)[0];
  return boxMuller(first, uniformsOf(engine, type)[0]);
}
template <typename T>
ANYWARP_LANES auto standardNormalsOf(Twister& engine, T /*type*/) {
  return std::array{normalQuantile<T>(engine(), 32)};
}
template <typename T>
ANYWARP_LANES auto standardNormalsOf(Philox& engine, T type) {
  const auto uniforms = uniformsOf(engine, type);
  const auto a = boxMuller(uniforms[0], uniforms[1]);
  const auto b = boxMuller(uniforms[2], uniforms[3]);
  return std::array{a[0], a[1], b[0], b[1]};
}

template <typename Source, typename T>
ANYWARP_LANES auto normalsOf(Source& engine, const Reals<T>& reals) {
  return mapped(standardNormalsOf(engine, T{}), [&](T x) { return reals.fromStandardNormal(x); });
}

/// Where a sequence stands within a round of turns.
struct TurnPlace {
  /// After a draw. An engine whose turn is cut short stays where it was, and the next draw takes
  /// the rest.
  ANYWARP_LANES TurnPlace after(int64_t count, int64_t turnSize, int64_t ways) const {
    return {(next + (taken + count) / turnSize) % ways, (taken + count) % turnSize};
  }

  int64_t next;   // whose turn it is
  int64_t taken;  // of that turn's numbers
};

}  // namespace anywarp::math
