#pragma once

#include <bit>
#include <cstdint>

namespace anywarp {

/// Visits the positions of the bits that are set, lowest first.
void forEachBit(uint32_t bits, auto visit) {
  for (; bits != 0; bits &= bits - 1) {
    visit(static_cast<uint32_t>(std::countr_zero(bits)));
  }
}

}  // namespace anywarp
