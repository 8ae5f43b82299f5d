// What a reduction needs beyond UCC's sum, product, minimum and maximum of C's types.
#pragma once

#include <span>

#include "collectives/protocol.h"

namespace anywarp::collectives {

/// Floats of fewer than 32 bits are reduced as floats, and rounded once.
constexpr bool isNarrowFloat(Element element) {
  return element == Element::F16 || element >= Element::Bf16;
}

void widen(Element element, const std::byte* narrow, std::span<float> wide);
/// To the nearest. Floats of 8 bits stop at their greatest finite value, as NCCL's do.
void narrow(Element element, std::span<const float> wide, std::byte* narrow);

/// These two take no narrow floats. `factor` points to an element.
void multiplyAll(Element element, std::span<std::byte> values, const void* factor);
void divideAll(Element element, std::span<std::byte> values, uint32_t divisor);

}  // namespace anywarp::collectives
