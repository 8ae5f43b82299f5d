#include "memory/atomics.h"

#include <algorithm>

#include "decode/table.h"
#include "vector/formats.h"

namespace simulator {
namespace {

using AtomicTable = Table<Atomic>;

/// The update takes the old value, the data, and perhaps the second operand.
template <class T, class Update>
Atomic& addAtomic(AtomicTable& table, std::string_view names, Update /*update*/) {
  using Bits = std::conditional_t<sizeof(T) == 8, uint64_t, uint32_t>;
  constexpr bool kTwo = std::is_invocable_v<Update, T, T, T>;
  const auto update = [](Atomic::Inputs in) -> uint64_t {
    const auto as = [](uint64_t bits) { return std::bit_cast<T>(static_cast<Bits>(bits)); };
    if constexpr (kTwo) {
      return std::bit_cast<Bits>(static_cast<T>(Update{}(as(in.old), as(in.data), as(in.second))));
    } else {
      return std::bit_cast<Bits>(static_cast<T>(Update{}(as(in.old), as(in.data))));
    }
  };
  return table.add(names, {update, sizeof(T), kTwo ? 2 : 1, std::is_floating_point_v<T>});
}

template <class U>
void addIntegerAtomics(AtomicTable& table) {
  using S = std::make_signed_t<U>;
  const auto least = [](auto a, auto b) { return std::min(a, b); };
  const auto most = [](auto a, auto b) { return std::max(a, b); };
  table.fillWith(sizeof(U) == 8 ? "64" : "32");
  addAtomic<U>(table, "swap_b* wrxchg_b* storexchg_b*", [](U, U x) { return x; }).crossesBus = true;
  addAtomic<U>(table, "cmpswap_b* cmpst_b* cmpstore_b*", [](U old, U x, U expected) {
    return old == expected ? x : old;
  }).crossesBus = true;
  addAtomic<U>(table, "add_u*", [](U old, U x) { return old + x; }).crossesBus = true;
  addAtomic<U>(table, "sub_u*", [](U old, U x) { return old - x; });
  addAtomic<U>(table, "rsub_u*", [](U old, U x) { return x - old; });
  addAtomic<S>(table, "min_i*", least);
  addAtomic<S>(table, "max_i*", most);
  addAtomic<U>(table, "min_u*", least);
  addAtomic<U>(table, "max_u*", most);
  addAtomic<U>(table, "and_b*", [](U old, U x) { return old & x; });
  addAtomic<U>(table, "or_b*", [](U old, U x) { return old | x; });
  addAtomic<U>(table, "xor_b*", [](U old, U x) { return old ^ x; });
  addAtomic<U>(table, "inc_u*", [](U old, U x) { return old >= x ? 0 : old + 1; });
  addAtomic<U>(table, "dec_u*", [](U old, U x) { return old == 0 || old > x ? x : old - 1; });
  addAtomic<U>(table, "mskor_b*", [](U old, U clear, U set) { return (old & ~clear) | set; });
  addAtomic<U>(table, "csub_u* sub_clamp_u*", [](U old, U x) { return old < x ? 0 : old - x; });
  addAtomic<U>(table, "cond_sub_u*", [](U old, U x) { return old < x ? old : old - x; });
  addAtomic<U>(table, "wrap_b*", [](U old, U x, U y) { return old < x ? old + y : old - x; });
}

template <class Format>
void addFloatAtomics(AtomicTable& table) {
  using Bits = Format::Bits;
  using T = std::conditional_t<sizeof(Bits) == 8, double, float>;
  table.fillWith(sizeof(T) == 8 ? "64" : "32");
  addAtomic<T>(table, "add_f*", [](T old, T x) { return old + x; }).isFloatSum = sizeof(T) == 4;
  addAtomic<T>(table, "cmpswap_f* cmpst_f* cmpstore_f*",
               [](T old, T x, T expected) { return old == expected ? x : old; });
  addAtomic<Bits>(table, "min_f* min_num_f*", [](Bits old, Bits x) {
    return Format::template pickNumber<false>(old, x);
  }).isFloat = true;
  addAtomic<Bits>(table, "max_f* max_num_f*", [](Bits old, Bits x) {
    return Format::template pickNumber<true>(old, x);
  }).isFloat = true;
}

template <float (*From)(uint16_t), uint16_t (*To)(float)>
void addPackedSum(AtomicTable& table, std::string_view name) {
  addAtomic<uint32_t>(table, name, [](uint32_t old, uint32_t x) {
    return pack(To(From(old) + From(x)), To(From(old >> 16) + From(x >> 16)));
  }).isFloat = true;
}

/// Until gfx11 the mnemonics of global memory had no types.
std::string withType(std::string_view name) {
  static const Table<std::string_view> kTyped{
      {"swap", "swap_b"},        {"cmpswap", "cmpswap_b"}, {"add", "add_u"},  {"sub", "sub_u"},
      {"smin", "min_i"},         {"smax", "max_i"},        {"umin", "min_u"}, {"umax", "max_u"},
      {"and", "and_b"},          {"or", "or_b"},           {"xor", "xor_b"},  {"inc", "inc_u"},
      {"dec", "dec_u"},          {"csub", "csub_u"},       {"fmin", "min_f"}, {"fmax", "max_f"},
      {"fcmpswap", "cmpswap_f"},
  };
  const bool wide = name.ends_with("_x2");
  const std::string_view* typed = kTyped.find(name.substr(0, name.size() - (wide ? 3 : 0)));
  if (typed == nullptr) {
    return std::string(name);
  }
  return std::string(*typed) + (wide ? "64" : "32");
}

}  // namespace

const Atomic* Atomic::named(std::string_view name) {
  static const AtomicTable kAtomics = [] {
    AtomicTable table;
    addIntegerAtomics<uint32_t>(table);
    addIntegerAtomics<uint64_t>(table);
    addFloatAtomics<Binary32>(table);
    addFloatAtomics<Binary64>(table);
    addPackedSum<fromHalf, toHalf>(table, "pk_add_f16");
    addPackedSum<fromBfloat, toBfloat>(table, "pk_add_bf16");
    return table;
  }();
  return kAtomics.find(withType(name));
}

}  // namespace simulator
