// Reads the entries of sparse operands. An index out of range fails the context.
#pragma once

#include "math/kernels/elements.cuh"
#include "math/kernels/search.cuh"
#include "math/sparse/kernels/conversion_parameters.h"

namespace anywarp::math {

/// From zero, and below the limit.
ANYWARP_LANES int64_t checkedIndex(const Elements& indices, int64_t at, int64_t base,
                                   int64_t limit) {
  const int64_t index = load<int64_t>(indices, at) - base;
  if (index < 0 || index >= limit) {
    __trap();
  }
  return index;
}

/// It is -1 before the first line, and their count after the last.
ANYWARP_LANES int64_t lineOf(const LineParameters& given, int64_t entry) {
  return firstFailing(int64_t{0}, given.lines + 1,
                      [&](int64_t line) {
                        return load<int64_t>(given.starts, line) - given.base <= entry;
                      }) -
         1;
}

template <typename Use>
ANYWARP_LANES void forEachPart(const ValueForm& form, const Use& use) {
#pragma unroll 1
  for (int part = 0; part < form.parts; ++part) {
    if (form.partBytes == 4) {
      use(uint32_t{}, part);
    } else if (form.partBytes == 8) {
      use(uint64_t{}, part);
    } else if (form.partBytes == 2) {
      use(uint16_t{}, part);
    } else {
      use(uint8_t{}, part);
    }
  }
}

ANYWARP_LANES void moveValue(const ValueForm& form, uint64_t from, int64_t source, uint64_t to,
                             int64_t destination) {
  forEachPart(form, [&](auto zero, int part) {
    using Bits = decltype(zero);
    storedAt<Bits>(to, destination * form.parts + part) =
        storedAt<Bits>(from, source * form.parts + part);
  });
}

ANYWARP_LANES bool isNonzero(const ValueForm& form, uint64_t values, int64_t index) {
  uint64_t bits = 0;
  forEachPart(form, [&](auto zero, int part) {
    bits |= storedAt<decltype(zero)>(values, index * form.parts + part);
  });
  return (bits & form.magnitudeBits) != 0;
}

ANYWARP_LANES void storeIfPresent(const Elements& integers, int64_t index, int64_t value) {
  if (integers.data != 0) {
    store(integers, index, 0, value);
  }
}

}  // namespace anywarp::math
