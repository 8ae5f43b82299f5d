// Operands for tests: every pair of edge values, and then seeded random ones.
#pragma once

#include <cstdint>
#include <vector>

#include "instructions/real.h"

namespace anywarp::test {

__extension__ using Wide = __int128;

struct Operands {
  uint64_t a = 0;
  uint64_t b = 0;
  uint64_t c = 0;
  uint64_t d = 0;

  /// Element `index` of packed operands.
  Operands element(unsigned index, unsigned width) const {
    const unsigned shift = index * width;
    return {a >> shift, b >> shift, c >> shift, d >> shift};
  }
};

using Inputs = std::vector<Operands>;

inline constexpr unsigned kInputCount = 4096;

const Inputs& integerInputs();

/// Narrow formats fill all 64 bits, for the packed forms.
Inputs floatInputs(const Format& format);

struct IntegerType {
  const char* name;
  unsigned width;
  bool isSigned;

  /// The value of the low bits.
  Wide operator()(uint64_t bits) const;
  Wide least() const { return isSigned ? -(Wide{1} << (width - 1)) : 0; }
  Wide greatest() const { return (Wide{1} << (isSigned ? width - 1 : width)) - 1; }
  Wide clamp(Wide value) const;
};

inline constexpr IntegerType kU8{"u8", 8, false};
inline constexpr IntegerType kS8{"s8", 8, true};
inline constexpr IntegerType kU16{"u16", 16, false};
inline constexpr IntegerType kS16{"s16", 16, true};
inline constexpr IntegerType kU32{"u32", 32, false};
inline constexpr IntegerType kS32{"s32", 32, true};
inline constexpr IntegerType kU64{"u64", 64, false};
inline constexpr IntegerType kS64{"s64", 64, true};

/// `width` bits from bit `first` on.
inline Wide fieldOf(uint64_t bits, unsigned first, unsigned width, bool isSigned = false) {
  return IntegerType{"", width, isSigned}(bits >> first);
}

}  // namespace anywarp::test
