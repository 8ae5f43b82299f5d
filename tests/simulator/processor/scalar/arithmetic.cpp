// The scalar unit's integer arithmetic, and what it does to EXEC.
#include <algorithm>
#include <functional>

#include "decode/families.h"
#include "decode/table.h"
#include "vector/bits.h"

namespace simulator {
namespace {

/// Where the sources come from, and where the result goes.
enum class Shape : uint8_t {
  Plain,
  Tested,     // SCC tells whether the result is not zero
  Compare,    // the result is SCC
  InPlace,    // the destination is the first source too
  SaveExec,   // the second source and the result are EXEC; the destination gets the old one
  WriteExec,  // likewise, but it gets the new one
};

struct ScalarRow {
  uint64_t (*compute)(uint64_t, uint64_t, uint32_t& scc);
  Shape shape;
  std::array<Type, 2> sources;
  bool wide;
  bool shortImmediate = false;  // SOPK's, with a sign
};

template <class T>
constexpr Type scalarType() {
  if constexpr (sizeof(T) == 8) {
    return std::is_signed_v<T> ? Type::I64 : Type::B64;
  }
  return Type::B32;
}

struct ScalarTable : Table<ScalarRow> {
  /// The function takes A; or A and B; or those and SCC, which it may change.
  template <class A, class B = A, class Function>
  ScalarRow& row(std::string_view names, Shape shape, Function /*function*/) {
    constexpr bool kUnary = std::is_invocable_v<Function, A>;
    static constexpr auto kCall = [](A a, B b, uint32_t& scc) {
      if constexpr (kUnary) {
        return Function{}(a);
      } else if constexpr (std::is_invocable_v<Function, A, B>) {
        return Function{}(a, b);
      } else {
        return Function{}(a, b, scc);
      }
    };
    using Result = std::invoke_result_t<decltype(kCall), A, B, uint32_t&>;
    const auto compute = [](uint64_t a, uint64_t b, uint32_t& scc) -> uint64_t {
      return static_cast<uint64_t>(kCall(a, b, scc)) & lowBits(8 * sizeof(Result));
    };
    return add(names, {compute,
                       shape,
                       {scalarType<A>(), kUnary ? Type::None : scalarType<B>()},
                       sizeof(Result) == 8});
  }
};

template <class U, class Function>
void addLogic(ScalarTable& table, std::initializer_list<std::string> names, Function function) {
  for (const std::string& name : names) {
    table.row<U>("s_" + name + "_b*", Shape::Tested, function);
    table.row<U>("s_" + name + "_saveexec_b*", Shape::SaveExec, function);
    table.row<U>("s_" + name + "_wrexec_b*", Shape::WriteExec, function);
  }
}

template <class U>
U quadMask(U x, bool spread) {
  U result = 0;
  for (unsigned quad = 0; quad < 2 * sizeof(U); ++quad) {
    if (bitField(x, 4 * quad, 4) != 0) {
      result |= spread ? U{15} << (4 * quad) : U{1} << quad;
    }
  }
  return result;
}

template <class U>
void addScalarBits(ScalarTable& table) {
  using enum Shape;
  using S = std::make_signed_t<U>;
  using N = uint32_t;
  static constexpr N kLast = 8 * sizeof(U) - 1;
  table.fillWith(sizeof(U) == 8 ? "64" : "32");

  addLogic<U>(table, {"and"}, std::bit_and());
  addLogic<U>(table, {"or"}, std::bit_or());
  addLogic<U>(table, {"xor"}, std::bit_xor());
  addLogic<U>(table, {"nand"}, [](U a, U b) { return ~(a & b); });
  addLogic<U>(table, {"nor"}, [](U a, U b) { return ~(a | b); });
  addLogic<U>(table, {"xnor"}, [](U a, U b) { return ~(a ^ b); });
  addLogic<U>(table, {"andn1", "and_not0"}, [](U a, U b) { return ~a & b; });
  addLogic<U>(table, {"andn2", "and_not1"}, [](U a, U b) { return a & ~b; });
  addLogic<U>(table, {"orn1", "or_not0"}, [](U a, U b) { return ~a | b; });
  addLogic<U>(table, {"orn2", "or_not1"}, [](U a, U b) { return a | ~b; });

  table.row<U>("s_mov_b*", Plain, [](U a) { return a; });
  table.row<U>("s_cmov_b*", InPlace, [](U old, U a, N& scc) { return scc ? a : old; });
  table.row<U>("s_cselect_b*", Plain, [](U a, U b, N& scc) { return scc ? a : b; });
  table.row<U>("s_not_b*", Tested, [](U a) { return ~a; });
  table.row<U>("s_wqm_b*", Tested, [](U a) { return quadMask(a, true); });
  table.row<U>("s_quadmask_b*", Tested, [](U a) { return quadMask(a, false); });
  table.row<U>("s_brev_b*", Plain, [](U a) { return reverseBits(a); });
  table.row<U>("s_bcnt0_i32_b*", Tested, [](U a) { return std::popcount<U>(~a); });
  table.row<U>("s_bcnt1_i32_b*", Tested, [](U a) { return std::popcount(a); });
  table.row<U>("s_ff0_i32_b*", Plain, [](U a) { return firstFromBottom<U>(~a); });
  table.row<U>("s_ff1_i32_b* s_ctz_i32_b*", Plain, [](U a) { return firstFromBottom(a); });
  table.row<U>("s_flbit_i32_b* s_clz_i32_u*", Plain, [](U a) { return firstFromTop(a); });
  table.row<S>(sizeof(U) == 8 ? "s_flbit_i32_i64 s_cls_i32_i64" : "s_flbit_i32 s_cls_i32", Plain,
               [](S a) { return firstFromTop<U>(a < 0 ? ~a : a); });
  table.row<U, N>("s_bitset0_b*", InPlace, [](U a, N n) { return a & ~(U{1} << (n & kLast)); });
  table.row<U, N>("s_bitset1_b*", InPlace, [](U a, N n) { return a | (U{1} << (n & kLast)); });
  table.row<U, N>("s_bitcmp0_b*", Compare, [](U a, N n) { return ((a >> (n & kLast)) & 1) == 0; });
  table.row<U, N>("s_bitcmp1_b*", Compare, [](U a, N n) { return ((a >> (n & kLast)) & 1) != 0; });
  table.row<U, N>("s_lshl_b*", Tested, [](U a, N n) { return a << (n & kLast); });
  table.row<U, N>("s_lshr_b*", Tested, [](U a, N n) { return a >> (n & kLast); });
  table.row<S, N>("s_ashr_i*", Tested, [](S a, N n) { return a >> (n & kLast); });
  table.row<N>("s_bfm_b*", Plain,
               [](N n, N at) -> U { return lowBits(n & kLast) << (at & kLast); });
  table.row<U, N>("s_bfe_u*", Tested, [](U a, N field) -> U {
    return bitField(a, field & kLast, (field >> 16) & 127);
  });
  table.row<S, N>("s_bfe_i*", Tested, [](S a, N field) -> S {
    const N width = std::min<N>((field >> 16) & 127, 64);
    return width == 0 ? 0 : signExtend(a >> (field & kLast), width);
  });
}

template <class T>
void addScalarComparisons(ScalarTable& table, std::string_view type) {
  table.fillWith(type);
  const auto add = [&](const std::string& relation, auto function) {
    table.row<T>("s_cmp_" + relation + "_*", Shape::Compare, function);
    table.row<T>("s_cmpk_" + relation + "_*", Shape::Compare, function).shortImmediate =
        std::is_signed_v<T>;
  };
  add("eq", std::equal_to());
  add("lg", std::not_equal_to());
  add("lt", std::less());
  add("le", std::less_equal());
  add("gt", std::greater());
  add("ge", std::greater_equal());
  table.row<T>("s_min_*", Shape::Plain, [](T a, T b, uint32_t& scc) {
    scc = a < b;
    return std::min(a, b);
  });
  table.row<T>("s_max_*", Shape::Plain, [](T a, T b, uint32_t& scc) {
    scc = a >= b;
    return std::max(a, b);
  });
}

uint32_t withCarry(uint64_t sum, uint32_t& scc) {
  scc = sum > UINT32_MAX;
  return sum;
}

int32_t withOverflow(int64_t sum, uint32_t& scc) {
  scc = sum != static_cast<int32_t>(sum);
  return static_cast<int32_t>(sum);
}

template <unsigned Shift>
void addShiftedSum(ScalarTable& table) {
  table.fillWith(std::to_string(Shift));
  table.row<uint32_t>("s_lshl*_add_u32", Shape::Plain, [](uint64_t a, uint64_t b, uint32_t& scc) {
    return withCarry((a << Shift) + b, scc);
  });
}

void addScalarSums(ScalarTable& table) {
  using enum Shape;
  using U = uint32_t;
  using S = int32_t;
  using W = uint64_t;
  const auto signedSum = [](int64_t a, int64_t b, U& scc) { return withOverflow(a + b, scc); };
  table.row<U>("s_add_u32 s_add_co_u32", Plain,
               [](W a, W b, U& scc) { return withCarry(a + b, scc); });
  table.row<U>("s_sub_u32 s_sub_co_u32", Plain,
               [](W a, W b, U& scc) { return withCarry(a - b, scc); });
  table.row<U>("s_addc_u32 s_add_co_ci_u32", Plain,
               [](W a, W b, U& scc) { return withCarry(a + b + scc, scc); });
  table.row<U>("s_subb_u32 s_sub_co_ci_u32", Plain,
               [](W a, W b, U& scc) { return withCarry(a - b - scc, scc); });
  table.row<S>("s_add_i32 s_add_co_i32", Plain, signedSum);
  table.row<S>("s_sub_i32 s_sub_co_i32", Plain,
               [](int64_t a, int64_t b, U& scc) { return withOverflow(a - b, scc); });
  addShiftedSum<1>(table);
  addShiftedSum<2>(table);
  addShiftedSum<3>(table);
  addShiftedSum<4>(table);
  table.row<W>("s_add_nc_u64", Plain, std::plus());
  table.row<W>("s_sub_nc_u64", Plain, std::minus());
  table.row<W>("s_mul_u64", Plain, std::multiplies());
  table.row<W>("s_cmp_eq_u64", Compare, std::equal_to());
  table.row<W>("s_cmp_lg_u64", Compare, std::not_equal_to());
  table.row<U>("s_mul_i32", Plain, std::multiplies());
  table.row<U>("s_mul_hi_u32", Plain, [](W a, W b) -> U { return (a * b) >> 32; });
  table.row<S>("s_mul_hi_i32", Plain, [](int64_t a, int64_t b) -> U { return (a * b) >> 32; });
  table.row<U>("s_abs_i32", Tested, [](U a) { return std::min(a, -a); });
  table.row<U>("s_absdiff_i32", Tested, [](U a, U b) { return std::min(a - b, b - a); });

  table.row<U>("s_movk_i32", Plain, [](U a) { return a; }).shortImmediate = true;
  table.row<U>("s_cmovk_i32", InPlace, [](U old, U a, U& scc) { return scc ? a : old; })
      .shortImmediate = true;
  table.row<S>("s_addk_i32 s_addk_co_i32", InPlace, signedSum).shortImmediate = true;
  table.row<U>("s_mulk_i32", InPlace, std::multiplies()).shortImmediate = true;
}

void addScalarPacking(ScalarTable& table) {
  using enum Shape;
  using U = uint32_t;
  table.row<U>("s_sext_i32_i8", Plain, [](U a) -> U { return signExtend(a, 8); });
  table.row<U>("s_sext_i32_i16", Plain, [](U a) -> U { return signExtend(a, 16); });
  table.row<U>("s_pack_ll_b32_b16", Plain, [](U a, U b) { return pack(a, b); });
  table.row<U>("s_pack_lh_b32_b16", Plain, [](U a, U b) { return pack(a, b >> 16); });
  table.row<U>("s_pack_hl_b32_b16", Plain, [](U a, U b) { return pack(a >> 16, b); });
  table.row<U>("s_pack_hh_b32_b16", Plain, [](U a, U b) { return pack(a >> 16, b >> 16); });
  table.row<U>("s_bitreplicate_b64_b32", Plain, [](U a) {
    uint64_t result = 0;
    forEachLane(a, [&](unsigned bit) { result |= uint64_t{3} << (2 * bit); });
    return result;
  });
}

template <Shape kShape>
Decoded scalarInstruction(const ScalarRow& row, unsigned result, ScalarSource a, ScalarSource b) {
  return instruction([=, compute = row.compute, wide = row.wide](Wave& wave) {
    const auto write = [&](unsigned index, uint64_t value) {
      if (wide) {
        wave.setPair(index, value);
      } else {
        wave.s[index] = value;
      }
    };
    const uint64_t second = b(wave);
    const uint64_t value = compute(a(wave), second, wave.s[kScc]);
    if constexpr (kShape != Shape::Plain) {
      wave.s[kScc] = value != 0;
    }
    if constexpr (kShape == Shape::SaveExec || kShape == Shape::WriteExec) {
      write(kExec, value);
    }
    if constexpr (kShape != Shape::Compare) {
      write(result, kShape == Shape::SaveExec ? second : value);
    }
  });
}

}  // namespace

Decoded decodeScalarArithmetic(Statement& statement) {
  static const ScalarTable kTable = [] {
    ScalarTable table;
    addScalarBits<uint32_t>(table);
    addScalarBits<uint64_t>(table);
    addScalarComparisons<int32_t>(table, "i32");
    addScalarComparisons<uint32_t>(table, "u32");
    addScalarSums(table);
    addScalarPacking(table);
    return table;
  }();
  const ScalarRow* row = kTable.find(statement.name());
  if (row == nullptr) {
    return nullptr;
  }
  if (row->shortImmediate) {
    statement[1].form = Operand::Form::Integer;
    statement[1].integer = signExtend(statement.takeImmediate(), 16);
  }
  const size_t first = row->shape == Shape::Compare || row->shape == Shape::InPlace ? 0 : 1;
  const unsigned result = row->shape == Shape::Compare ? kNull : statement.scalar(0);
  const ScalarSource a = statement.source(first, row->sources[0]);
  if (row->shape == Shape::SaveExec || row->shape == Shape::WriteExec) {
    const ScalarSource exec({Operand::Form::Scalar, kExec, row->wide ? 2U : 1U}, Type::B64);
    return row->shape == Shape::SaveExec
               ? scalarInstruction<Shape::SaveExec>(*row, result, a, exec)
               : scalarInstruction<Shape::WriteExec>(*row, result, a, exec);
  }
  const ScalarSource b =
      row->sources[1] == Type::None ? ScalarSource() : statement.source(first + 1, row->sources[1]);
  switch (row->shape) {
    case Shape::Tested:
      return scalarInstruction<Shape::Tested>(*row, result, a, b);
    case Shape::Compare:
      return scalarInstruction<Shape::Compare>(*row, result, a, b);
    default:
      return scalarInstruction<Shape::Plain>(*row, result, a, b);
  }
}

}  // namespace simulator
