// Pseudorandom engines. Each is seeded and numbered as its documented counterpart in
// curand_kernel.h is, so that it gives the same words.
#pragma once

#include <array>
#include <cstdint>
#include <random>
#include <vector>

namespace anywarp::math {

/// Marsaglia, "Xorshift RNGs" (2003). Subsequences lie 2^67 words apart.
struct Xorwow {
  using Bits = std::array<uint32_t, 5>;
  static constexpr uint32_t kIncrement = 362437;

  /// The first subsequences, each after `skipped` words.
  static std::vector<Xorwow> subsequences(uint64_t seed, size_t count, uint64_t skipped);

  uint32_t operator()() {
    const uint32_t mixed = bits[0] ^ (bits[0] >> 2);
    bits = {bits[1], bits[2], bits[3], bits[4], bits[4] ^ (bits[4] << 4) ^ mixed ^ (mixed << 1)};
    counter += kIncrement;
    return bits[4] + counter;
  }

  Bits bits;
  uint32_t counter;
};

/// L'Ecuyer, "Good parameters and implementations for combined multiple recursive random number
/// generators" (1999). It gives 1 to kFirstModulus. Subsequences lie 2^76 words apart.
struct Mrg32k3a {
  using Component = std::array<uint32_t, 3>;
  static constexpr uint64_t kFirstModulus = 4294967087;
  static constexpr uint64_t kSecondModulus = 4294944443;

  static std::vector<Mrg32k3a> subsequences(uint64_t seed, size_t count, uint64_t skipped);

  uint32_t operator()() {
    const auto a = static_cast<uint32_t>(
        (uint64_t{1403580} * first[1] + 810728 * (kFirstModulus - first[0])) % kFirstModulus);
    const auto b = static_cast<uint32_t>(
        (uint64_t{527612} * second[2] + 1370589 * (kSecondModulus - second[0])) % kSecondModulus);
    first = {first[1], first[2], a};
    second = {second[1], second[2], b};
    return a > b ? a - b : static_cast<uint32_t>(kFirstModulus + a - b);
  }

  Component first;
  Component second;
};

/// Philox 4x32-10, of Salmon and others, "Parallel random numbers: as easy as 1, 2, 3" (2011). It
/// gives four words at a time.
struct Philox {
  static std::vector<Philox> subsequences(uint64_t seed, size_t count, uint64_t skipped);

  std::array<uint32_t, 4> operator()() {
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
  static std::vector<Twister> subsequences(uint64_t seed, size_t count, uint64_t skipped);

  uint32_t operator()() { return static_cast<uint32_t>(engine()); }

  std::mt19937 engine;
};

}  // namespace anywarp::math
