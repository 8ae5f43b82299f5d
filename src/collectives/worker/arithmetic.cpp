#include "collectives/worker/arithmetic.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstring>

namespace anywarp::collectives {
namespace {

struct ByteFloat {
  int fractionBits;
  int bias;
  int greatest;  // the bits of the greatest finite value

  float decode(uint8_t bits) const {
    const int magnitude = bits & 0x7f;
    const int exponent = magnitude >> fractionBits;
    const int fraction = magnitude - (std::max(exponent - 1, 0) << fractionBits);
    const float special = magnitude % (1 << fractionBits) == 0 ? INFINITY : NAN;
    const float value =
        magnitude > greatest
            ? special
            : std::ldexp(static_cast<float>(fraction), std::max(exponent, 1) - bias - fractionBits);
    return bits >= 0x80 ? -value : value;
  }

  uint8_t encode(float value) const {
    if (std::isnan(value)) {
      return 0x7f;
    }
    const float magnitude = std::min(std::abs(value), decode(greatest));
    const int exponent = std::max(std::ilogb(magnitude), 1 - bias);
    const auto steps =
        static_cast<int>(std::nearbyint(std::ldexp(magnitude, fractionBits - exponent)));
    return (std::signbit(value) ? 0x80 : 0) | (((exponent + bias - 1) << fractionBits) + steps);
  }
};

ByteFloat formatOf(Element element) {
  return element == Element::E4m3 ? ByteFloat{3, 7, 0x7e} : ByteFloat{2, 15, 0x7b};
}

uint16_t toBfloat(float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  return std::isnan(value) ? 0x7fff : (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
}

template <typename T>
std::span<T> viewedAs(std::span<std::byte> bytes) {
  return {reinterpret_cast<T*>(bytes.data()), bytes.size() / sizeof(T)};
}

void withType(Element element, std::span<std::byte> bytes, auto action) {
  switch (element) {
    case Element::I8:
      return action(viewedAs<int8_t>(bytes));
    case Element::U8:
      return action(viewedAs<uint8_t>(bytes));
    case Element::I32:
      return action(viewedAs<int32_t>(bytes));
    case Element::U32:
      return action(viewedAs<uint32_t>(bytes));
    case Element::I64:
      return action(viewedAs<int64_t>(bytes));
    case Element::U64:
      return action(viewedAs<uint64_t>(bytes));
    case Element::F64:
      return action(viewedAs<double>(bytes));
    default:
      return action(viewedAs<float>(bytes));
  }
}

}  // namespace

void widen(Element element, const std::byte* narrow, std::span<float> wide) {
  if (element == Element::F16) {
    std::copy_n(reinterpret_cast<const _Float16*>(narrow), wide.size(), wide.begin());
  } else if (element == Element::Bf16) {
    std::ranges::transform(std::span(reinterpret_cast<const uint16_t*>(narrow), wide.size()),
                           wide.begin(),
                           [](uint32_t bits) { return std::bit_cast<float>(bits << 16); });
  } else {
    std::ranges::transform(std::span(reinterpret_cast<const uint8_t*>(narrow), wide.size()),
                           wide.begin(),
                           [&](uint8_t bits) { return formatOf(element).decode(bits); });
  }
}

void narrow(Element element, std::span<const float> wide, std::byte* narrow) {
  if (element == Element::F16) {
    std::ranges::copy(wide, reinterpret_cast<_Float16*>(narrow));
  } else if (element == Element::Bf16) {
    std::ranges::transform(wide, reinterpret_cast<uint16_t*>(narrow), toBfloat);
  } else {
    std::ranges::transform(wide, reinterpret_cast<uint8_t*>(narrow),
                           [&](float value) { return formatOf(element).encode(value); });
  }
}

void multiplyAll(Element element, std::span<std::byte> values, const void* factor) {
  withType(element, values, [&]<typename T>(std::span<T> all) {
    T by{};
    std::memcpy(&by, factor, sizeof by);
    // Integers wrap round.
    using Product = std::conditional_t<std::is_integral_v<T>, uint64_t, T>;
    for (T& value : all) {
      value = static_cast<T>(static_cast<Product>(value) * static_cast<Product>(by));
    }
  });
}

void divideAll(Element element, std::span<std::byte> values, uint32_t divisor) {
  withType(element, values, [&]<typename T>(std::span<T> all) {
    for (T& value : all) {
      value = static_cast<T>(value / static_cast<decltype(value + 1)>(divisor));
    }
  });
}

}  // namespace anywarp::collectives
