// Pseudorandom engines. Each is seeded and numbered as its documented counterpart in
// curand_kernel.h is, so that it gives the same words.
//
// An engine's Seeds are made on the host, by seeds(). They start any of its subsequences, after so
// many skipped calls.
#pragma once

#include "math/random/portable/recurrences.h"

namespace anywarp::math {

/// The states of a recurrence at which subsequences start.
template <typename Recurrence>
struct Spacing {
  static constexpr int kIndexBits = 17;

  ANYWARP_LANES Recurrence::State operator[](uint32_t index) const {
    auto state = first;
#pragma unroll 1
    for (int bit = 0; index >> bit != 0; ++bit) {
      if ((index >> bit) % 2 != 0) {
        state = leaps[bit](state);
      }
    }
    return state;
  }

  Recurrence::State first;
  std::array<Leap<Recurrence>, kIndexBits> leaps;  // over 1, 2, 4 and more subsequences
};

/// Marsaglia, "Xorshift RNGs" (2003). Subsequences lie 2^67 words apart.
struct Xorwow {
  static constexpr uint32_t kIncrement = 362437;

  struct Seeds {
    ANYWARP_LANES void start(Xorwow& engine, uint32_t index) const {
      engine = {bits[index], counter};
    }
    ANYWARP_LANES Xorwow following(const Xorwow& it) const {
      return {bits.leaps[0](it.bits), counter};
    }

    Spacing<XorShift> bits;
    uint32_t counter;
  };

  static Seeds seeds(uint64_t seed, uint64_t skipped);

  ANYWARP_LANES uint32_t operator()() {
    bits = XorShift::next(bits);
    counter += kIncrement;
    return bits[4] + counter;
  }

  XorShift::State bits;
  uint32_t counter;
};

/// L'Ecuyer, "Good parameters and implementations for combined multiple recursive random number
/// generators" (1999). It gives 1 to kFirstModulus. Subsequences lie 2^76 words apart.
struct Mrg32k3a {
  static constexpr uint64_t kFirstModulus = 4294967087;
  using First = Residues<kFirstModulus, 810728, 1403580, 0>;
  using Second = Residues<4294944443, 1370589, 0, 527612>;

  struct Seeds {
    ANYWARP_LANES void start(Mrg32k3a& engine, uint32_t index) const {
      engine = {first[index], second[index]};
    }
    ANYWARP_LANES Mrg32k3a following(const Mrg32k3a& it) const {
      return {first.leaps[0](it.first), second.leaps[0](it.second)};
    }

    Spacing<First> first;
    Spacing<Second> second;
  };

  static Seeds seeds(uint64_t seed, uint64_t skipped);

  ANYWARP_LANES uint32_t operator()() {
    first = First::next(first);
    second = Second::next(second);
    const uint32_t a = first[2];
    const uint32_t b = second[2];
    return a > b ? a - b : static_cast<uint32_t>(kFirstModulus + a - b);
  }

  First::State first;
  Second::State second;
};

/// Philox 4x32-10, of Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011). It
/// gives four words at a time.
struct Philox {
  struct Seeds {
    ANYWARP_LANES void start(Philox& engine, uint32_t index) const {
      engine = {key, index, position};
    }

    uint64_t key;
    uint64_t position;
  };

  static Seeds seeds(uint64_t seed, uint64_t skipped);

  ANYWARP_LANES std::array<uint32_t, 4> operator()() {
    const auto low = [](uint64_t value) { return static_cast<uint32_t>(value); };
    std::array words{low(position), low(position >> 32), low(subsequence), low(subsequence >> 32)};
    ++position;
    for (uint32_t round = 0; round < 10; ++round) {
      const uint64_t a = uint64_t{0xD2511F53} * words[0];
      const uint64_t b = uint64_t{0xCD9E8D57} * words[2];
      words = {low(b >> 32) ^ words[1] ^ (low(key) + round * 0x9E3779B9), low(b),
               low(a >> 32) ^ words[3] ^ (low(key >> 32) + round * 0xBB67AE85), low(a)};
    }
    return words;
  }

  uint64_t key;
  uint64_t subsequence;
  uint64_t position;
};

/// Matsumoto and Nishimura's MT19937. Each subsequence is seeded apart, unlike NVIDIA's.
struct Twister {
  static constexpr uint32_t kSize = 624;

  struct Seeds {
    /// As std::seed_seq does, from the halves of the seed and the index.
    ANYWARP_LANES void start(Twister& engine, uint32_t index) const {
      const auto word = [&](uint32_t at) -> uint32_t& { return engine.words[at % kSize]; };
      const auto mixed = [](uint32_t it) { return it ^ (it >> 27); };
      constexpr uint32_t kNear = 306;
      constexpr uint32_t kFar = 317;
#pragma unroll 1
      for (uint32_t at = 0; at < kSize; ++at) {
        word(at) = 0x8b8b8b8b;
      }
#pragma unroll 1
      for (uint32_t at = 0; at < kSize; ++at) {
        const uint32_t hash = 1664525 * mixed(word(at) ^ word(at + kNear) ^ word(at + kSize - 1));
        word(at) = hash + at + entropy(at, index);
        word(at + kNear) += hash;
        word(at + kFar) += word(at);
      }
#pragma unroll 1
      for (uint32_t at = 0; at < kSize; ++at) {
        const uint32_t hash =
            1566083941 * mixed(word(at) + word(at + kNear) + word(at + kSize - 1));
        word(at) = hash - at;
        word(at + kNear) ^= hash;
        word(at + kFar) ^= word(at);
      }
      engine.place = 0;
    }

    /// The count of the three words, those, and then zeros.
    ANYWARP_LANES uint32_t entropy(uint32_t at, uint32_t index) const {
      if (at == 1 || at == 2) {
        return static_cast<uint32_t>(seed >> (32 * (at - 1)));
      }
      return (at == 0 ? 3 : 0) + (at == 3 ? index : 0);
    }

    uint64_t seed;
  };

  /// It cannot skip.
  static Seeds seeds(uint64_t seed, uint64_t skipped);

  ANYWARP_LANES uint32_t operator()() {
    const auto after = [&](uint32_t steps) {
      return place + steps < kSize ? place + steps : place + steps - kSize;
    };
    const uint32_t joined = (words[place] & 0x80000000) | (words[after(1)] & 0x7fffffff);
    uint32_t word = words[after(397)] ^ (joined >> 1) ^ (joined % 2 * 0x9908b0df);
    words[place] = word;
    place = after(1);
    word ^= word >> 11;
    word ^= (word << 7) & 0x9d2c5680;
    word ^= (word << 15) & 0xefc60000;
    return word ^ (word >> 18);
  }

  uint32_t place;
  std::array<uint32_t, kSize> words;
};

}  // namespace anywarp::math
