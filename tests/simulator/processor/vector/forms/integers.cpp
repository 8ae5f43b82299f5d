// Sums, products and extremes of integers.
#include <functional>

#include "vector/forms.h"

namespace simulator {
namespace {

template <class T>
void addIntegerExtremes(Forms& forms, std::string_view type) {
  using V = T::Value;
  forms.fillWith(type);
  forms.row<T, T, T>("v_min_*", [](V a, V b) { return std::min(a, b); });
  forms.row<T, T, T>("v_max_*", [](V a, V b) { return std::max(a, b); });
  forms.row<T, T, T, T>("v_min3_*", [](V a, V b, V c) { return std::min(std::min(a, b), c); });
  forms.row<T, T, T, T>("v_max3_*", [](V a, V b, V c) { return std::max(std::max(a, b), c); });
  forms.row<T, T, T, T>("v_med3_*", [](V a, V b, V c) {
    return std::max(std::min(a, b), std::min(std::max(a, b), c));
  });
  if constexpr (sizeof(V) == 4) {
    forms.row<T, T, T, T>("v_minmax_*", [](V a, V b, V c) { return std::max(std::min(a, b), c); });
    forms.row<T, T, T, T>("v_maxmin_*", [](V a, V b, V c) { return std::min(std::max(a, b), c); });
  } else {
    forms.like("v_min_*", "v_pk_min_*", kPacked);
    forms.like("v_max_*", "v_pk_max_*", kPacked);
  }
}

/// Adds a row that wraps around and one that saturates, from the exact function.
template <class Result, class... Sources, class Exact>
void addSaturable(Forms& forms, std::string_view names, Exact /*exact*/) {
  std::string clamped;
  for (const char c : names) {
    clamped += c == ' ' ? std::string(kClamped) + c : std::string(1, c);
  }
  forms.row<Result, Sources...>(names, [](auto... x) { return Exact{}(int64_t{x}...); });
  forms.row<Result, Sources...>(clamped.append(kClamped), [](auto... x) {
    return saturate<typename Result::Value>(Exact{}(int64_t{x}...));
  });
}

constexpr auto kReverseMinus = [](int64_t a, int64_t b) { return b - a; };
constexpr auto kMultiplyAdd = [](int64_t a, int64_t b, int64_t c) { return a * b + c; };

template <class T>
void addIntegerSums(Forms& forms, std::string_view type) {
  forms.fillWith(type);
  addSaturable<T, T, T>(forms, "v_add_* v_add_nc_*", std::plus());
  addSaturable<T, T, T>(forms, "v_sub_* v_sub_nc_*", std::minus());
  if constexpr (std::is_unsigned_v<typename T::Value>) {
    addSaturable<T, T, T>(forms, "v_subrev_* v_subrev_nc_*", kReverseMinus);
  }
  if constexpr (sizeof(typename T::Value) == 2) {
    using Long = std::conditional_t<std::is_signed_v<typename T::Value>, as::I32, as::U32>;
    addSaturable<T, T, T, T>(forms, "v_mad_* v_mad_legacy_*", kMultiplyAdd);
    addSaturable<Long, T, T, Long>(forms, "v_mad_" + std::string(type.substr(0, 1)) + "32_*",
                                   kMultiplyAdd);
    for (const std::string name :
         {"add_*", "sub_*", "mad_*", "add_*/clamp", "sub_*/clamp", "mad_*/clamp"}) {
      forms.like("v_" + name, "v_pk_" + name, kPacked);
    }
  }
}

template <class Exact>
void addWithCarry(Forms& forms, const std::string& plain, const std::string& carried,
                  Exact /*exact*/) {
  using as::U32;
  static constexpr auto kWrap = [](int64_t a, int64_t b, int64_t carry) {
    const int64_t exact = Exact{}(a, b, carry);
    return Flagged<uint32_t>{static_cast<uint32_t>(exact), (exact >> 32) != 0};
  };
  forms.row<U32, U32, U32>(plain, [](uint32_t a, uint32_t b) { return kWrap(a, b, 0); });
  forms.row<U32, U32, U32, as::Flag>(carried, kWrap);
  forms.row<U32, U32, U32>(plain + std::string(kClamped), [](uint32_t a, uint32_t b) {
    return Flagged<uint32_t>{saturate<uint32_t>(Exact{}(a, b, 0)), kWrap(a, b, 0).flag};
  });
}

template <class T>
void addProducts(Forms& forms, std::string_view letter) {
  static constexpr bool kSigned = std::is_signed_v<typename T::Value>;
  using Long = std::conditional_t<kSigned, as::I64, as::U64>;
  using L = Long::Value;
  static constexpr auto kProduct24 = [](int64_t a, int64_t b) -> int64_t {
    return kSigned ? signExtend(a, 24) * signExtend(b, 24)
                   : bitField(a, 0, 24) * bitField(b, 0, 24);
  };
  forms.fillWith(letter);
  addSaturable<T, T, T>(forms, "v_mul_*32_*24", kProduct24);
  addSaturable<T, T, T, T>(forms, "v_mad_*32_*24",
                           [](int64_t a, int64_t b, int64_t c) { return kProduct24(a, b) + c; });
  forms.row<T, T, T>("v_mul_hi_*32_*24", [](L a, L b) { return kProduct24(a, b) >> 32; });
  forms.row<T, T, T>("v_mul_hi_*32", [](L a, L b) { return (a * b) >> 32; });
  // The flag is bit 64 of the exact result.
  forms.row<Long, T, T, Long>("v_mad_*64_*32 v_mad_co_*64_*32", [](L a, L b, L c) {
    const L product = a * b;
    const uint64_t sum = static_cast<uint64_t>(product) + c;
    const bool carry = sum < static_cast<uint64_t>(c);
    return Flagged<L>{static_cast<L>(sum), kSigned ? carry != ((product ^ c) >> 63 != 0) : carry};
  });
}

}  // namespace

void addIntegerForms(Forms& forms) {
  using namespace as;
  using U = uint32_t;
  addIntegerExtremes<U16>(forms, "u16");
  addIntegerExtremes<I16>(forms, "i16");
  addIntegerExtremes<U32>(forms, "u32");
  addIntegerExtremes<I32>(forms, "i32");
  addIntegerSums<U16>(forms, "u16");
  addIntegerSums<I16>(forms, "i16");
  addIntegerSums<U32>(forms, "u32");
  addIntegerSums<I32>(forms, "i32");
  addProducts<U32>(forms, "u");
  addProducts<I32>(forms, "i");
  addWithCarry(forms, "v_add_co_u32", "v_addc_co_u32 v_add_co_ci_u32",
               [](int64_t a, int64_t b, int64_t carry) { return a + b + carry; });
  addWithCarry(forms, "v_sub_co_u32", "v_subb_co_u32 v_sub_co_ci_u32",
               [](int64_t a, int64_t b, int64_t borrow) { return a - b - borrow; });
  addWithCarry(forms, "v_subrev_co_u32", "v_subbrev_co_u32 v_subrev_co_ci_u32",
               [](int64_t a, int64_t b, int64_t borrow) { return b - a - borrow; });

  forms.row<U32, U32, U32>("v_mul_lo_u32", std::multiplies());
  forms.row<U16, U16, U16>("v_mul_lo_u16", [](U a, U b) { return a * b; });
  forms.like("v_mul_lo_u16", "v_pk_mul_lo_u16", kPacked);
  forms.row<U32, U32, U32, U32>("v_add3_u32", [](U a, U b, U c) { return a + b + c; });
  forms.row<U32, U32, U32, U32>("v_xad_u32", [](U a, U b, U c) { return (a ^ b) + c; });
  forms.row<U32, U32, U32, U32>("v_lshl_add_u32", [](U a, U n, U c) { return (a << n % 32) + c; });
  forms.row<U32, U32, U32, U32>("v_add_lshl_u32", [](U a, U b, U n) { return (a + b) << n % 32; });
  forms.row<U64, U64, U32, U64>("v_lshl_add_u64",
                                [](uint64_t a, U n, uint64_t c) { return (a << n % 8) + c; });
}

}  // namespace simulator
