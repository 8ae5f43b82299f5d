#include "vector/formats.h"

#include <cmath>

namespace simulator {
namespace {

struct Float8Limits {
  int bias;
  unsigned largest;  // the code of the largest finite number
  unsigned nan;
  bool hasInfinity;
};

Float8Limits limitsOf(Float8 format) {
  const int bias = (1 << (6 - format.fraction)) - 1;
  if (format.unsignedZero) {
    return {bias + 1, 0x7f, 0x80, false};
  }
  return format.fraction == 3 ? Float8Limits{bias, 0x7e, 0x7f, false}
                              : Float8Limits{bias, 0x7b, 0x7e, true};
}

}  // namespace

float Float8::decode(uint8_t bits) const {
  const Float8Limits limits = limitsOf(*this);
  const unsigned code = bits & 0x7f;
  const int exponent = static_cast<int>(code >> fraction);
  const unsigned significand = bitField(code, 0, fraction) + (exponent != 0 ? 1U << fraction : 0);
  float magnitude = std::ldexp(static_cast<float>(significand),
                               std::max(exponent, 1) - limits.bias - static_cast<int>(fraction));
  if (code > limits.largest || bits == limits.nan) {
    magnitude = limits.hasInfinity && code == limits.largest + 1 ? INFINITY : NAN;
  }
  return bits >= 0x80 ? -magnitude : magnitude;
}

uint8_t Float8::encode(float x) const {
  const Float8Limits limits = limitsOf(*this);
  const unsigned sign = std::signbit(x) ? 0x80 : 0;
  if (std::isnan(x)) {
    return sign | limits.nan;
  }
  const float magnitude = std::min(std::abs(x), 0x1p20F);
  const int exponent = std::max(std::ilogb(magnitude), 1 - limits.bias);
  const float steps = std::ldexp(magnitude, static_cast<int>(fraction) - exponent);
  const unsigned code = ((exponent + limits.bias - 1) << fraction) +
                        static_cast<unsigned>(__builtin_roundevenf(steps));
  if (code > limits.largest) {
    return sign | (limits.hasInfinity ? limits.largest + 1 : limits.nan);
  }
  return code == 0 && unsignedZero ? 0 : sign | code;
}

}  // namespace simulator
