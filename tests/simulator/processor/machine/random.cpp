#include "machine/random.h"

#include <algorithm>
#include <array>
#include <cstring>

namespace simulator {

// Every wave gets fresh registers, so the garbage is copied from a pool and not made anew.
void Random::fill(std::span<std::byte> bytes) {
  constexpr uint32_t kWords = 512;
  static const auto pool = [] {
    std::array<uint64_t, 2 * kWords> words{};
    std::ranges::generate(words, [random = Random(0)]() mutable { return random.next(); });
    return words;
  }();
  while (!bytes.empty()) {
    const size_t count = std::min(bytes.size(), kWords * sizeof(uint64_t));
    std::memcpy(bytes.data(), &pool[below(kWords)], count);
    bytes = bytes.subspan(count);
  }
}

}  // namespace simulator
