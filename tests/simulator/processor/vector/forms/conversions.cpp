// Conversions, and the packing of their results.
#include <cmath>

#include "vector/forms.h"

namespace simulator {
namespace {

/// Truncates and saturates. NaN gives zero.
template <class T>
T toInteger(double x) {
  return saturate<T>(std::isnan(x) ? 0 : x);
}

/// The compiler's own way subtracts, and so gives -0 when it rounds down.
double fromUnsigned(uint32_t x) {
  return static_cast<int32_t>(x & INT32_MAX) + (x > INT32_MAX ? 0x1p31 : 0);
}

template <class T>
T toNormalized(double x) {
  const double least = std::is_signed_v<T> ? -1 : 0;
  return toInteger<T>(std::nearbyint(std::clamp(x, least, 1.0) * std::numeric_limits<T>::max()));
}

uint16_t toHalfTowardZero(float x) {
  const uint16_t nearest = toHalf(x);
  return nearest - (std::abs(fromHalf(nearest)) > std::abs(x) ? 1 : 0);
}

template <class T>
void addNormalized(Forms& forms, std::string_view type) {
  using V = T::Value;
  using namespace as;
  const auto both = [](double a, double b) { return pack(toNormalized<V>(a), toNormalized<V>(b)); };
  forms.fillWith(type);
  forms.row<T, F16>("v_cvt_*_f16", [](double a) { return toInteger<V>(a); });
  forms.row<F16, T>("v_cvt_f16_*", [](int32_t a) { return a; });
  forms.row<T, F16>("v_cvt_norm_*_f16", [](double a) { return toNormalized<V>(a); });
  forms.row<U32, F32, F32>("v_cvt_pknorm_*_f32 v_cvt_pk_norm_*_f32", both);
  forms.row<U32, F16, F16>("v_cvt_pknorm_*_f16 v_cvt_pk_norm_*_f16", both);
  forms.row<U32, F32, F32>("v_cvt_pk_*_f32",
                           [](float a, float b) { return pack(toInteger<V>(a), toInteger<V>(b)); });
}

template <unsigned Fraction>
void addFloat8(Forms& forms, std::string_view type) {
  using namespace as;
  static constexpr auto kFormat = [](const Target* gpu) {
    return Float8{Fraction, gpu->unsignedZeroFp8};
  };
  forms.fillWith(type);
  forms.row<F32, U8, Gpu>("v_cvt_f32_*",
                          [](uint8_t a, const Target* gpu) { return kFormat(gpu).decode(a); });
  forms.row<U64, U16, Gpu>("v_cvt_pk_f32_*", [](uint16_t a, const Target* gpu) {
    return std::bit_cast<uint64_t>(std::array{kFormat(gpu).decode(a), kFormat(gpu).decode(a >> 8)});
  });
  forms.row<U16, F32, F32, Gpu>("v_cvt_pk_*_f32", [](float a, float b, const Target* gpu) {
    return kFormat(gpu).encode(a) | kFormat(gpu).encode(b) << 8;
  });
}

}  // namespace

void addConversionForms(Forms& forms) {
  using namespace as;
  using U = uint32_t;
  const auto same = [](auto a) { return a; };
  const auto toSigned = [](double a) { return toInteger<int32_t>(a); };
  const auto toUnsigned = [](double a) { return toInteger<U>(a); };
  forms.row<F32, I32>("v_cvt_f32_i32 s_cvt_f32_i32", same);
  forms.row<F64, I32>("v_cvt_f64_i32", same);
  forms.row<F32, U32>("v_cvt_f32_u32 s_cvt_f32_u32", [](U a) { return fromUnsigned(a); });
  forms.row<F64, U32>("v_cvt_f64_u32", [](U a) { return fromUnsigned(a); });
  forms.row<I32, F32>("v_cvt_i32_f32 s_cvt_i32_f32", toSigned);
  forms.row<I32, F64>("v_cvt_i32_f64", toSigned);
  forms.row<U32, F32>("v_cvt_u32_f32 s_cvt_u32_f32", toUnsigned);
  forms.row<U32, F64>("v_cvt_u32_f64", toUnsigned);
  forms.row<I32, F32>("v_cvt_rpi_i32_f32 v_cvt_nearest_i32_f32",
                      [](float a) { return toInteger<int32_t>(std::floor(a + 0.5F)); });
  forms.row<I32, F32>("v_cvt_flr_i32_f32 v_cvt_floor_i32_f32",
                      [](float a) { return toInteger<int32_t>(std::floor(a)); });
  forms.row<F32, U32>("v_cvt_off_f32_i4",
                      [](U a) { return static_cast<float>(signExtend(a, 4)) / 16; });
  for (uint32_t byte = 0; byte < 4; ++byte) {
    forms.fillWith(std::to_string(byte));
    forms
        .row<F32, U32, Parameter>("v_cvt_f32_ubyte*",
                                  [](U a, U shift) -> int32_t { return (a >> shift) & 0xff; })
        .parameter = 8 * byte;
  }

  forms.row<F32, F64>("v_cvt_f32_f64", same);
  forms.row<F64, F32>("v_cvt_f64_f32", same);
  forms.row<F16::Bits, F32>("v_cvt_f16_f32 s_cvt_f16_f32", [](float a) { return toHalf(a); });
  forms.row<F32, F16::Bits>("v_cvt_f32_f16 s_cvt_f32_f16", [](uint16_t a) { return fromHalf(a); });
  forms.row<F32, U32>("s_cvt_hi_f32_f16", [](U a) { return fromHalf(a >> 16); });
  forms.row<U32, F32, F32>(
      "v_cvt_pkrtz_f16_f32 v_cvt_pk_rtz_f16_f32 s_cvt_pk_rtz_f16_f32",
      [](float a, float b) { return pack(toHalfTowardZero(a), toHalfTowardZero(b)); });
  forms.row<U32, F16::Bits, F16::Bits>("v_pack_b32_f16", [](U a, U b) { return pack(a, b); });

  forms.row<I32, I16>("v_cvt_i32_i16", same);
  forms.row<U32, U16>("v_cvt_u32_u16", same);
  forms.row<U32, U32, U32>("v_cvt_pk_u16_u32", [](U a, U b) {
    return pack(saturate<uint16_t>(a), saturate<uint16_t>(b));
  });
  forms.row<U32, I32, I32>("v_cvt_pk_i16_i32", [](int32_t a, int32_t b) {
    return pack(saturate<int16_t>(a), saturate<int16_t>(b));
  });
  forms.row<U16, I32>("v_sat_pk_u8_i16", [](int32_t a) {
    return saturate<uint8_t>(signExtend(a, 16)) | saturate<uint8_t>(a >> 16) << 8;
  });
  forms.row<U32, F32, U32, U32>(
      "v_cvt_pk_u8_f32 v_cvt_pkaccum_u8_f32", [](float a, U byte, U rest) {
        const U shift = 8 * (byte % 4);
        return (rest & ~(0xffU << shift)) | U{toInteger<uint8_t>(std::nearbyint(a))} << shift;
      });
  addNormalized<U16>(forms, "u16");
  addNormalized<I16>(forms, "i16");
  addFloat8<3>(forms, "fp8");
  addFloat8<2>(forms, "bf8");
}

}  // namespace simulator
