// Dot products, and sums of absolute differences.
#include "vector/forms.h"

namespace simulator {
namespace {

/// The signs have a bit for each of the two operands.
template <unsigned Bits>
int32_t dot(uint32_t a, uint32_t b, uint32_t signs) {
  const auto element = [](uint32_t word, unsigned at, bool isSigned) {
    const uint32_t sign = isSigned ? 1U << (Bits - 1) : 0;
    return static_cast<int32_t>((((word >> at) & lowBits(Bits)) ^ sign) - sign);
  };
  int32_t sum = 0;
#pragma unroll
  for (unsigned at = 0; at < 32; at += Bits) {
    sum += element(a, at, (signs & 1) != 0) * element(b, at, (signs & 2) != 0);
  }
  return sum;
}

template <unsigned Bits>
void addSmallDots(Forms& forms) {
  using namespace as;
  using U = uint32_t;
  const std::string head = "v_dot" + std::to_string(32 / Bits);
  forms.fillWith(std::to_string(Bits));
  forms.row<U32, U32, U32, U32, Parameter>(
      head + "_u32_u*", [](U a, U b, U c, U signs) { return dot<Bits>(a, b, signs) + c; });
  forms.row<U32, U32, U32, U32>(head + "_u32_u*/clamp", [](U a, U b, int64_t c) {
    return saturate<U>(dot<Bits>(a, b, 0) + c);
  });
  forms
      .row<I32, U32, U32, I32, Parameter>(head + "_i32_i*/clamp",
                                          [](U a, U b, int64_t c, U signs) {
                                            return saturate<int32_t>(dot<Bits>(a, b, signs) + c);
                                          })
      .parameter = 3;
  forms.like(head + "_u32_u*", head + "_i32_i* " + head + "c_i32_i*", 0).parameter = 3;
  forms.like(head + "_u32_u*", head + "_i32_iu*", kSigns);
  forms.like(head + "_i32_i*/clamp", head + "_i32_iu*/clamp", kSigns);
}

constexpr auto kDotOfPairs = [](auto a0, auto b0, auto a1, auto b1, auto c) {
  using Exact = std::conditional_t<std::is_integral_v<decltype(c)>, int64_t, double>;
  return static_cast<Exact>(a0) * b0 + static_cast<Exact>(a1) * b1 + c;
};

template <class Sum, class T>
void addShortDots(Forms& forms, std::string_view types) {
  forms.fillWith(types);
  forms.row<Sum, T, T, T, T, Sum>("v_dot2_* v_dot2c_* v_dot2acc_*", kDotOfPairs,
                                  kPairs | kNearest | kFlushes);
  if constexpr (!isFloat(T::kType)) {
    forms.row<Sum, T, T, T, T, Sum>(
        "v_dot2_*/clamp",
        [](auto... x) { return saturate<typename Sum::Value>(kDotOfPairs(x...)); }, kPairs);
  }
}

/// A masked sum skips the elements in which the second operand is zero.
template <unsigned Bits, bool Masked = false>
uint32_t sumOfDifferences(uint32_t a, uint32_t b) {
  uint32_t sum = 0;
#pragma unroll
  for (unsigned at = 0; at < 32; at += Bits) {
    const uint32_t x = bitField(a, at, Bits);
    const uint32_t y = bitField(b, at, Bits);
    sum += Masked && y == 0 ? 0 : std::max(x, y) - std::min(x, y);
  }
  return sum;
}

template <unsigned Bits, bool Masked = false, unsigned Shift = 0>
void addDifferences(Forms& forms, std::string_view name) {
  using as::U32;
  static constexpr auto kExact = [](uint32_t a, uint32_t b, uint64_t c) {
    return (sumOfDifferences<Bits, Masked>(a, b) << Shift) + c;
  };
  forms.fillWith(name);
  forms.row<U32, U32, U32, U32>("*", kExact);
  forms.row<U32, U32, U32, U32>("*/clamp",
                                [](auto... x) { return saturate<uint32_t>(kExact(x...)); });
}

void addFloat8Dots(Forms& forms) {
  using namespace as;
  const auto product = [](uint32_t a, uint32_t b, double sum, uint32_t wide) {
    const Float8 left{3 - (wide >> 1), false};
    const Float8 right{3 - (wide & 1), false};
    for (unsigned at = 0; at < 32; at += 8) {
      sum += static_cast<double>(left.decode(a >> at)) * right.decode(b >> at);
    }
    return sum;
  };
  uint32_t wide = 0;
  for (const char* types : {"fp8_fp8", "fp8_bf8", "bf8_fp8", "bf8_bf8"}) {
    forms.fillWith(types);
    forms.row<F32, U32, U32, F32, Parameter>("v_dot4_f32_*", product, kNearest | kKeepsSubnormals)
        .parameter = wide++;
  }
}

}  // namespace

void addDotForms(Forms& forms) {
  using namespace as;
  addSmallDots<8>(forms);
  addSmallDots<4>(forms);
  addShortDots<I32, I16>(forms, "i32_i16");
  addShortDots<U32, U16>(forms, "u32_u16");
  addShortDots<F32, F16>(forms, "f32_f16");
  addShortDots<F32, BF16>(forms, "f32_bf16");
  addShortDots<F16, F16>(forms, "f16_f16");
  addShortDots<BF16, BF16>(forms, "bf16_bf16");
  addFloat8Dots(forms);

  addDifferences<8>(forms, "v_sad_u8");
  addDifferences<8, false, 16>(forms, "v_sad_hi_u8");
  addDifferences<8, true>(forms, "v_msad_u8");
  addDifferences<16>(forms, "v_sad_u16");
  addDifferences<32>(forms, "v_sad_u32");
  // The mean of each byte, rounded up where the third operand's byte is odd.
  forms.row<U32, U32, U32, U32>("v_lerp_u8", [](uint32_t a, uint32_t b, uint32_t up) {
    return (a & b) + (((a ^ b) & 0xfefefefe) >> 1) + ((a ^ b) & up & 0x01010101);
  });
}

}  // namespace simulator
