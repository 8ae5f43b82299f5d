// How registers are laid out and numbered.
#pragma once

#include <array>
#include <bit>
#include <cstdint>

namespace simulator {

inline constexpr unsigned kMostLanes = 64;

/// One vector register. A wave of 32 uses the first half.
struct alignas(64) Lanes : std::array<uint32_t, kMostLanes> {};

// The scalar registers that have names lie after the 106 that have numbers.
inline constexpr unsigned kVcc = 106;
inline constexpr unsigned kTtmp = 108;
inline constexpr unsigned kM0 = 124;
inline constexpr unsigned kExec = 126;
inline constexpr unsigned kNull = 128;  // takes what is written to null, and is never read
inline constexpr unsigned kScc = 130;
inline constexpr unsigned kFlatScratch = 132;
inline constexpr unsigned kScalarRegisters = 134;

/// What a kernel's descriptor gives each wave.
struct Allocation {
  uint32_t lanes = 0;
  uint32_t scalars = 0;
  uint32_t vectors = 0;           // with the accumulators
  uint32_t firstAccumulator = 0;  // a0 is this vector register

  auto operator<=>(const Allocation&) const = default;
};

/// The fields of the MODE register.
namespace mode {
inline constexpr unsigned kRound = 0;      // two bits for floats, then two for halves and doubles
inline constexpr unsigned kSubnormal = 4;  // likewise: one keeps inputs, the next keeps results
inline constexpr uint32_t kClampNan = 1U << 8;
inline constexpr uint32_t kIeee = 1U << 9;
inline constexpr uint32_t kSaturateHalves = 1U << 23;
inline constexpr uint32_t kIndexRegisters = 1U << 27;
}  // namespace mode

constexpr uint64_t lowBits(unsigned count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

constexpr uint64_t bitField(uint64_t value, unsigned first, unsigned count) {
  return (value >> first) & lowBits(count);
}

constexpr int64_t signExtend(uint64_t value, unsigned bits) {
  return static_cast<int64_t>(value << (64 - bits)) >> (64 - bits);
}

template <class Visit>
void forEachLane(uint64_t mask, Visit visit) {
  for (; mask != 0; mask &= mask - 1) {
    visit(static_cast<unsigned>(std::countr_zero(mask)));
  }
}

}  // namespace simulator
