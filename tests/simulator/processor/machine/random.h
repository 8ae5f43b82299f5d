// The seeded choices of the simulator, and the garbage in what is fresh.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

namespace simulator {

/// SplitMix64's finalizer.
constexpr uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9;
  x = (x ^ (x >> 27)) * 0x94d049bb133111eb;
  return x ^ (x >> 31);
}

class Random {
 public:
  explicit Random(uint64_t seed) : state_(seed) {}

  uint64_t next() { return scramble(state_ += 0x9e3779b97f4a7c15); }
  uint32_t below(uint32_t limit) { return ((next() >> 32) * limit) >> 32; }
  bool oneIn(uint32_t count) { return below(count) == 0; }
  void fill(std::span<std::byte> bytes);

 private:
  uint64_t state_;
};

}  // namespace simulator
