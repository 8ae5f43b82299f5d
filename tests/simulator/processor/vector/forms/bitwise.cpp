// Moves, logic, shifts, and fields of bits.
#include <functional>

#include "vector/forms.h"

namespace simulator {
namespace {

template <class T, class Signed>
void addShifts(Forms& forms) {
  using V = T::Value;
  using Count = std::conditional_t<sizeof(V) == 2, as::U16, as::U32>;
  static constexpr uint32_t kBits = 8 * sizeof(V);
  forms.fillWith(std::to_string(kBits));
  forms.row<T, T>("v_mov_b*", [](V a) { return a; });
  forms.row<T, Count, T>("v_lshlrev_b*", [](uint32_t n, V a) { return a << n % kBits; });
  forms.row<T, Count, T>("v_lshrrev_b*", [](uint32_t n, V a) { return a >> n % kBits; });
  forms.row<Signed, Count, Signed>("v_ashrrev_i*",
                                   [](uint32_t n, auto a) { return a >> n % kBits; });
}

template <class T>
void addVectorLogic(Forms& forms, std::string_view bits) {
  using V = T::Value;
  forms.fillWith(bits);
  forms.row<T, T>("v_not_b*", std::bit_not());
  forms.row<T, T, T>("v_and_b*", std::bit_and());
  forms.row<T, T, T>("v_or_b*", std::bit_or());
  forms.row<T, T, T>("v_xor_b*", std::bit_xor());
  forms.row<T, T, T, as::Flag>("v_cndmask_b*",
                               [](V a, V b, uint32_t pick) { return pick ? b : a; });
}

uint32_t permuteBytes(uint32_t high, uint32_t low, uint32_t selectors) {
  uint32_t result = 0;
#pragma unroll
  for (unsigned i = 0; i < 4; ++i) {
    const uint32_t selector = (selectors >> (8 * i)) & 0xff;
    const uint32_t picked = ((selector & 4) != 0 ? high : low) >> (8 * (selector & 3));
    const uint32_t sign = ((selector & 2) != 0 ? high : low) >> (15 + 16 * (selector & 1));
    const uint32_t filled = selector < 12 ? sign & 1 : selector > 12;
    result |= ((selector < 8 ? picked : -filled) & 0xff) << (8 * i);
  }
  return result;
}

uint32_t maskOf(uint32_t width) { return (1U << width % 32) - 1; }

}  // namespace

void addBitForms(Forms& forms) {
  using namespace as;
  using U = uint32_t;
  addShifts<U16, I16>(forms);
  addShifts<U32, I32>(forms);
  addShifts<U64, I64>(forms);
  addVectorLogic<U16>(forms, "16");
  addVectorLogic<U32>(forms, "32");
  forms.like("v_lshlrev_b16", "v_pk_lshlrev_b16", kPacked);
  forms.like("v_lshrrev_b16", "v_pk_lshrrev_b16", kPacked);
  forms.like("v_ashrrev_i16", "v_pk_ashrrev_i16", kPacked);
  forms.like("v_mov_b32", "v_pk_mov_b32", kPacked);
  forms.like("v_mov_b32", "v_accvgpr_read_b32 v_accvgpr_write_b32 v_accvgpr_mov_b32", 0);
  forms.like("v_mov_b32", "v_movrels_b32", kIndexedSource);
  forms.like("v_mov_b32", "v_movreld_b32", kIndexedResult);
  forms.like("v_mov_b32", "v_movrelsd_b32", kIndexedSource | kIndexedResult);

  forms.row<U32, U32, U32>("v_xnor_b32", [](U a, U b) { return ~(a ^ b); });
  forms.row<U32, U32, U32, U32>("v_or3_b32", [](U a, U b, U c) { return a | b | c; });
  forms.row<U32, U32, U32, U32>("v_xor3_b32", [](U a, U b, U c) { return a ^ b ^ c; });
  forms.row<U32, U32, U32, U32>("v_and_or_b32", [](U a, U b, U c) { return (a & b) | c; });
  forms.row<U32, U32, U32, U32>("v_lshl_or_b32", [](U a, U n, U c) { return (a << n % 32) | c; });
  forms.row<U32, U32, U32, U32>("v_bfi_b32", [](U m, U a, U b) { return (m & a) | (~m & b); });
  forms.row<U32, U32, U32>("v_bfm_b32", [](U width, U at) { return maskOf(width) << at % 32; });
  forms.row<U32, U32, U32, U32>("v_bfe_u32",
                                [](U a, U at, U width) { return (a >> at % 32) & maskOf(width); });
  forms.row<U32, I32, U32, U32>("v_bfe_i32", [](int32_t a, U at, U width) {
    const U sign = (maskOf(width) + 1) / 2;
    return (((a >> at % 32) & maskOf(width)) ^ sign) - sign;
  });
  forms.row<U32, U32, U32, U32>(
      "v_alignbit_b32", [](uint64_t high, U low, U n) { return (high << 32 | low) >> n % 32; });
  forms.row<U32, U32, U32, U32>("v_alignbyte_b32", [](uint64_t high, U low, U n) {
    return (high << 32 | low) >> (8 * (n % 4));
  });
  forms.row<U32, U32, U32, U32>("v_perm_b32", [](U a, U b, U c) { return permuteBytes(a, b, c); });

  forms.row<U32, U32>("v_bfrev_b32", [](U a) { return reverseBits(a); });
  forms.row<I32, U32>("v_ffbh_u32 v_clz_i32_u32", [](U a) { return firstFromTop(a); });
  forms.row<I32, U32>("v_ffbl_b32 v_ctz_i32_b32", [](U a) { return firstFromBottom(a); });
  forms.row<I32, I32>("v_ffbh_i32 v_cls_i32",
                      [](int32_t a) { return firstFromTop<U>(a < 0 ? ~a : a); });
  forms.row<U32, U32, U32>("v_bcnt_u32_b32", [](U a, U b) { return std::popcount(a) + b; });
  forms.row<U32, U32, U32, Lane>("v_mbcnt_lo_u32_b32", [](U a, U b, U lane) {
    return std::popcount(lane < 32 ? a & maskOf(lane) : a) + b;
  });
  forms.row<U32, U32, U32, Lane>("v_mbcnt_hi_u32_b32", [](U a, U b, U lane) {
    return std::popcount(lane < 32 ? 0 : a & maskOf(lane)) + b;
  });
}

}  // namespace simulator
