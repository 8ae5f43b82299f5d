// Expressions of three values, which clang compiles both for the host and for the GPU. Each is
// written so that the GPU's back end picks some instruction for it.
#pragma once

#include <stdint.h>  // NOLINT(modernize-deprecated-headers)

namespace expressions {

template <class T, int N>
using Vector = T __attribute__((ext_vector_type(N)));

using Half = _Float16;
using Bfloat = __bf16;
using Half2 = Vector<Half, 2>;
using Float2 = Vector<float, 2>;
using Short2 = Vector<int16_t, 2>;
using UShort2 = Vector<uint16_t, 2>;
using Char4 = Vector<int8_t, 4>;
using UChar4 = Vector<uint8_t, 4>;

template <class T>
T fromBits(uint64_t bits) {
  T value;
  __builtin_memcpy(&value, &bits, sizeof value);
  return value;
}

/// All NaNs are one.
template <class T>
uint64_t toBits(T value) {
  uint64_t bits = 0;
  if constexpr (__is_same(T, Half2) || __is_same(T, Float2)) {
    return toBits(value.x) ^ toBits(value.y) << (4 * sizeof(T));
  } else if constexpr (__is_floating_point(T)) {
    if (value != value) {  // NOLINT(misc-redundant-expression)
      return 0x7e57;
    }
  }
  __builtin_memcpy(&bits, &value, sizeof value);
  return bits;
}

template <class T>
T least(T a, T b) {
  return __builtin_elementwise_min(a, b);
}

template <class T>
T most(T a, T b) {
  return __builtin_elementwise_max(a, b);
}

template <class T>
T absolute(T a) {
  return __builtin_elementwise_abs(a);
}

template <class T>
T fused(T a, T b, T c) {
  return __builtin_elementwise_fma(a, b, c);
}

/// The host would round twice.
inline Half fused(Half a, Half b, Half c) {
#ifdef __AMDGPU__
  return __builtin_fmaf16(a, b, c);
#else
  return static_cast<Half>(__builtin_fma(a, b, c));
#endif
}

inline Half2 fused(Half2 a, Half2 b, Half2 c) {
  return {fused(a.x, b.x, c.x), fused(a.y, b.y, c.y)};
}

template <class T>
T divisor(T b) {
  return b == 0 || b == static_cast<T>(-1) ? 3 : b;
}

/// Converts what is in range.
template <class To, class T>
To truncated(T a, double low, double high) {
  return static_cast<double>(a) > low && static_cast<double>(a) < high ? static_cast<To>(a) : 0;
}

template <class T>
uint32_t relations(T a, T b) {
  return (a < b) + 2 * (a <= b) + 4 * (a == b) + 8 * (a != b) + 16 * !(a > b) + 32 * !(a >= b);
}

template <class V>
uint32_t dot(V a, V b, uint32_t sum) {
  for (unsigned i = 0; i < sizeof(V) / sizeof(a.x); ++i) {
    sum += static_cast<uint32_t>(a[i]) * static_cast<uint32_t>(b[i]);
  }
  return sum;
}

}  // namespace expressions

// clang-format off
// short_products must not add its two: LLVM 22.1 would drop the masks from that multiply-add.
// X(name, the type of a and b and c, expression)
#define INTEGER_EXPRESSIONS(X, T, U) \
  X(sum_##T, T, T(U(a) + U(b) - (U(c) ^ 77))) \
  X(product_##T, T, T(1ULL * U(a) * U(b) + U(c))) \
  X(quotient_##T, T, T(a / divisor(b))) \
  X(remainder_##T, T, T(a % divisor(b) ^ c % 7)) \
  X(shifts_##T, T, T((1ULL * U(a) << (b & (8 * sizeof(T) - 1))) ^ (a >> (c & (8 * sizeof(T) - 1))))) \
  X(median_##T, T, most(least(a, b), least(most(a, b), c))) \
  X(extremes_##T, T, T(most(most(a, b), c) ^ least(least(a, b), c))) \
  X(saturated_##T, T, __builtin_elementwise_sub_sat(__builtin_elementwise_add_sat(a, b), c)) \
  X(relations_##T, T, relations(a, b)) \
  X(logic_##T, T, T(((a & b) | (~a & c)) + 0ULL + ~(b ^ c) + (a | ~b))) \
  X(to_float_##T, T, Float2{float(a), float(b >> 3)}) \
  X(to_double_##T, T, double(a))

#define FLOAT_EXPRESSIONS(X, T) \
  X(sum_##T, T, T(T(a + b) - absolute(c))) \
  X(product_##T, T, T(T(-a * b) * T(0.5) + T(3.25))) \
  X(fused_##T, T, fused(a, T(-b), c)) \
  X(fused_literal_##T, T, fused(fused(a, T(1.75), c), b, T(-7))) \
  X(rounded_##T, T, toBits(__builtin_elementwise_floor(a)) + 3 * toBits(__builtin_elementwise_ceil(a)) + \
                    5 * toBits(__builtin_elementwise_trunc(b)) + 7 * toBits(__builtin_elementwise_rint(c))) \
  X(extremes_##T, T, T(most(T(a + a), T(b + b)) - least(T(c + c), T(a + a)) + T(0))) \
  X(clamped_##T, T, T(least(most(T(a * b), T(0)), T(1)) + T(0))) \
  X(signs_##T, T, __builtin_elementwise_copysign(a, b))

#define SCALAR_FLOAT_EXPRESSIONS(X, T) \
  FLOAT_EXPRESSIONS(X, T) \
  X(quotient_##T, T, T(a / b)) \
  X(reciprocal_##T, T, T(T(1) / a)) \
  X(root_##T, T, __builtin_elementwise_sqrt(a)) \
  X(relations_##T, T, relations(a, b)) \
  X(classes_##T, T, __builtin_isfpclass(a, 0x2a4) + 2 * __builtin_isfpclass(b, 0x193)) \
  X(selected_##T, T, a < b ? T(-c) : absolute(a)) \
  X(maximum_##T, T, __builtin_elementwise_minimum(__builtin_elementwise_maximum(a, b), c)) \
  X(to_int_##T, T, truncated<int32_t>(a, -2e9, 2e9) ^ truncated<uint32_t>(b, -1, 4e9)) \
  X(to_long_##T, T, truncated<int64_t>(a, -9e18, 9e18) ^ truncated<uint64_t>(b, -1, 1e19)) \
  X(to_short_##T, T, truncated<int16_t>(a, -3e4, 3e4) ^ truncated<uint16_t>(b, -1, 6e4)) \
  X(to_half_##T, T, Half(a)) \
  X(to_float_##T, T, float(a)) \
  X(to_double_##T, T, double(a))

#define PACKED_EXPRESSIONS(X, T) \
  X(packed_sum_##T, T, T(UShort2(a) + UShort2(b.yx) - UShort2(c.xx) + UShort2{1, 1})) \
  X(packed_product_##T, T, T(UShort2(a) * UShort2(b) + UShort2(c.yy))) \
  X(packed_shifts_##T, T, T(UShort2(a) << UShort2(b & 15)) ^ (a >> (c & 15))) \
  X(packed_extremes_##T, T, least(most(a, b.yx), c)) \
  X(packed_saturated_##T, T, __builtin_elementwise_sub_sat(__builtin_elementwise_add_sat(a, b), c)) \
  X(packed_dot_##T, T, dot(a, b, c.x)) \
  X(packed_to_half_##T, T, __builtin_convertvector(a, Half2))

#define EXPRESSIONS(X) \
  INTEGER_EXPRESSIONS(X, int16_t, uint16_t) \
  INTEGER_EXPRESSIONS(X, uint16_t, uint16_t) \
  INTEGER_EXPRESSIONS(X, int32_t, uint32_t) \
  INTEGER_EXPRESSIONS(X, uint32_t, uint32_t) \
  INTEGER_EXPRESSIONS(X, int64_t, uint64_t) \
  INTEGER_EXPRESSIONS(X, uint64_t, uint64_t) \
  SCALAR_FLOAT_EXPRESSIONS(X, Half) \
  SCALAR_FLOAT_EXPRESSIONS(X, float) \
  SCALAR_FLOAT_EXPRESSIONS(X, double) \
  FLOAT_EXPRESSIONS(X, Half2) \
  FLOAT_EXPRESSIONS(X, Float2) \
  PACKED_EXPRESSIONS(X, Short2) \
  PACKED_EXPRESSIONS(X, UShort2) \
  X(swizzled_halves, Half2, fused(a.yx, -b.xx, Half2{c.y, Half(1)})) \
  X(swizzled_floats, Float2, fused(a.yx, -b.xx, Float2{c.y, 1}) * Float2{2, 2}) \
  X(mixed, Half2, fused(float(a.x), -float(b.y), absolute(float(c.y)))) \
  X(mixed_halves, Float2, (Half2{Half(fused(a.x, float(Half(b.x)), c.x)), Half(fused(a.y, b.y, float(Half(c.y))))})) \
  X(high_halves, Half2, (Half2{Half(a.y / b.x), Half(__builtin_elementwise_floor(c.y))})) \
  X(scaled, Float2, __builtin_ldexpf(a.x, int(toBits(b.y) % 600) - 300)) \
  X(scaled_double, double, __builtin_ldexp(a, int(toBits(b) % 4400) - 2200)) \
  X(byte_sums, UChar4, a + b.wzyx * c) \
  X(byte_shuffle, UChar4, (UChar4{a.w, b.x, c.y, a.y})) \
  X(byte_extremes, Char4, most(a, b) >> 2) \
  X(byte_to_float, UChar4, (Float2{float(a.x) + float(b.y), float(a.z) - float(c.w)})) \
  X(signed_dot, Char4, dot(a, b, c.x)) \
  X(unsigned_dot, UChar4, dot(a, b, c.x)) \
  X(bit_counts, uint32_t, __builtin_popcount(a) + 64 * __builtin_clzg(b, 32) + 4096 * __builtin_ctzg(c, 32)) \
  X(long_bit_counts, uint64_t, __builtin_popcountg(~a) + 128 * __builtin_clzg(b, 64) + 16384 * __builtin_ctzg(c, 64)) \
  X(sign_bits, int32_t, __builtin_clrsb(a)) \
  X(reversed, uint64_t, __builtin_bitreverse64(a) + __builtin_bitreverse32(b) + __builtin_bswap32(c)) \
  X(rotated, uint32_t, __builtin_rotateleft32(a, b) ^ uint32_t((uint64_t(a) << 32 | c) >> (b % 32))) \
  X(fields, uint32_t, ((a >> (b % 32)) & ((1U << (c % 32)) - 1)) + (int32_t(b << 7) >> 20) + ((c >> 9) & 0x7ff)) \
  X(long_fields, uint64_t, ((a >> 13) & 0xfffffffff) + (int64_t(b << 40) >> 40) + (c | 1ULL << (a % 64))) \
  X(high_products, int32_t, uint32_t((int64_t(a) * b) >> 32) + uint32_t((uint64_t(uint32_t(a)) * uint32_t(c)) >> 32)) \
  X(wide_product, int64_t, uint64_t(int64_t(int32_t(a)) * int32_t(b)) + c) \
  X(longest_product, uint64_t, uint64_t((__uint128_t(a) * b + c) >> 64)) \
  X(short_products, uint32_t, (a & 0xffffff) * uint64_t(b & 0xffffff) ^ int64_t(int32_t(a << 8) >> 8) * (int32_t(c << 8) >> 8)) \
  X(short_quotient, uint32_t, (a & 0xfffff) / divisor(b & 0x3ff)) \
  X(difference, uint32_t, most(a, b) - least(a, b) + c + absolute(int32_t(c) >> 1)) \
  X(shifted_sums, uint32_t, (((a << 3) + b) << 2 | c) + ((a ^ b) + c)) \
  X(overflows, int32_t, __builtin_add_overflow(a, b, &c) + 2 * __builtin_sub_overflow(b, a, &c)) \
  X(wide_constants, uint64_t, (a + 0xffffff00) ^ (b & -0x12345) ^ (c * 0x1234567890)) \
  X(double_constants, double, (a * 10.0 + 0.1) * 0.15915494309189532)
// clang-format on
