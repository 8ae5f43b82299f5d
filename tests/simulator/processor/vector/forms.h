// The table of vector arithmetic. A row is a function of one lane's values, made into a loop over
// all lanes. Modifiers, halves, DPP, EXEC and subnormals are left to operation.h.
#pragma once

#include <utility>

#include "decode/statement.h"
#include "decode/table.h"
#include "vector/formats.h"

namespace simulator {

inline constexpr size_t kMostSources = 5;

/// A kernel's operands. A value of 64 bits lies in two registers.
struct Batch {
  std::array<const Lanes*, kMostSources> sources;
  Lanes* result;
  Lanes* flags;
  unsigned lanes;
  uint32_t parameter;
  uint32_t mode;
  const Target* target;
};

/// How a row's function sees each source, and how its result is stored.
namespace as {

template <class V, Type T, class Bits = std::make_unsigned_t<V>>
struct Plain {
  using Value = V;
  static constexpr Type kType = T;

  static V load(const Batch& /*batch*/, const Lanes* from, unsigned lane) {
    if constexpr (sizeof(V) == 8) {
      return std::bit_cast<V>(from[0][lane] | uint64_t{from[1][lane]} << 32);
    } else {
      return std::bit_cast<V>(static_cast<Bits>(from[0][lane]));
    }
  }
  static void store(Lanes* to, unsigned lane, V value) {
    const auto bits = std::bit_cast<Bits>(value);
    to[0][lane] = static_cast<uint32_t>(bits);
    if constexpr (sizeof(V) == 8) {
      to[1][lane] = bits >> 32;
    }
  }
};

using U8 = Plain<uint8_t, Type::B8>;
using U16 = Plain<uint16_t, Type::B16>;
using I16 = Plain<int16_t, Type::B16>;
using U32 = Plain<uint32_t, Type::B32>;
using I32 = Plain<int32_t, Type::B32>;
using U64 = Plain<uint64_t, Type::B64>;
using I64 = Plain<int64_t, Type::I64>;
/// 0 or 1: the lane's bit of a mask.
using Flag = Plain<uint32_t, Type::Flag>;

/// A float as its bits, for where a conversion would change a NaN.
template <class F, Type T>
struct Raw : Plain<typename F::Bits, T> {
  using Format = F;
};

struct F32 : Plain<float, Type::F32, uint32_t> {
  using Bits = Raw<Binary32, Type::F32>;
};

struct F64 : Plain<double, Type::F64, uint64_t> {
  using Bits = Raw<Binary64, Type::F64>;
};

/// Sums and products of these are exact in a double, or as good as exact, so they round once.
template <class F, Type T, float (*From)(uint16_t), uint16_t (*To)(float)>
struct Short {
  using Value = double;
  using Bits = Raw<F, T>;
  static constexpr Type kType = T;

  static double load(const Batch& /*batch*/, const Lanes* from, unsigned lane) {
    return From(from[0][lane]);
  }
  static void store(Lanes* to, unsigned lane, double value) {
    to[0][lane] = To(narrowToOdd(value));
  }
};

using F16 = Short<Binary16, Type::F16, fromHalf, toHalf>;
using BF16 = Short<Bfloat16, Type::BF16, fromBfloat, toBfloat>;

// These are no operands, and so come last.
template <auto Member>
struct Setting {
  static constexpr Type kType = Type::None;
  static auto load(const Batch& batch, const Lanes* /*from*/, unsigned /*lane*/) {
    return batch.*Member;
  }
};

using Parameter = Setting<&Batch::parameter>;
using Mode = Setting<&Batch::mode>;
using Gpu = Setting<&Batch::target>;

struct Lane {
  static constexpr Type kType = Type::None;
  static uint32_t load(const Batch& /*batch*/, const Lanes* /*from*/, unsigned lane) {
    return lane;
  }
};

}  // namespace as

/// The result of a function that also gives a carry.
template <class T>
struct Flagged {
  T value;
  bool flag;
};

/// What the decoder must know of a row, beyond its types.
enum Trait : uint16_t {
  kFlushes = 1 << 0,          // its floats, whatever the mode
  kKeepsSubnormals = 1 << 1,  // likewise
  kNearest = 1 << 2,          // whatever the rounding mode
  kPacked = 1 << 3,           // it runs twice, on the halves that op_sel and op_sel_hi choose
  kPairs = 1 << 4,            // each of two operands gives both its halves
  kMixed = 1 << 5,            // op_sel_hi says which sources are halves
  kHighResult = 1 << 6,
  kSigns = 1 << 7,  // neg_lo is the parameter
  kIndexedSource = 1 << 8,
  kIndexedResult = 1 << 9,
};

struct Form {
  void (*kernel)(const Batch&) = nullptr;
  Type result = Type::None;
  std::array<Type, kMostSources> sources{};
  bool givesFlag = false;
  uint16_t traits = 0;
  uint32_t parameter = 0;
};

/// Where `clamp` saturates an integer, that is a row of its own, whose name ends in this.
inline constexpr std::string_view kClamped = "/clamp";

class Forms : public Table<Form> {
 public:
  template <class Result, class... Sources, class Function>
  Form& row(std::string_view names, Function /*function*/, uint16_t traits = 0) {
    using Returned = decltype(Function{}(Sources::load({}, nullptr, 0)...));
    constexpr bool kFlagged = requires(Returned returned) { returned.flag; };
    constexpr auto kKernel = Kernel<Function, Result, std::index_sequence_for<Sources...>,
                                    Sources...>::template run<kFlagged>;
    return add(names, {kKernel, Result::kType, {Sources::kType...}, kFlagged, traits});
  }

  /// The same kernel under other names.
  Form& like(std::string_view original, std::string_view names, uint16_t traits);

 private:
  template <class Function, class Result, class Indices, class... Sources>
  struct Kernel;

  template <class Function, class Result, size_t... I, class... Sources>
  struct Kernel<Function, Result, std::index_sequence<I...>, Sources...> {
    template <bool kFlagged>
    static void run(const Batch& given) {
      // No store to a register can change these. They are copied one by one, as they were written.
      const std::array sources{given.sources[I]...};
      const Batch batch{{},         given.result, given.flags, given.lanes, given.parameter,
                        given.mode, given.target};
      __builtin_assume(batch.lanes % 32 == 0 && batch.lanes != 0);
      // A result may replace a source, but only in its own lane.
#pragma clang loop vectorize(assume_safety) interleave(disable) unroll(disable)
      for (unsigned lane = 0; lane < batch.lanes; ++lane) {
        const auto result = Function{}(Sources::load(batch, sources[I], lane)...);
        if constexpr (kFlagged) {
          Result::store(batch.result, lane, result.value);
          (*batch.flags)[lane] = result.flag;
        } else {
          Result::store(batch.result, lane, result);
        }
      }
    }
  };
};

void addIntegerForms(Forms& forms);
void addBitForms(Forms& forms);
void addFloatForms(Forms& forms);
void addComparisonForms(Forms& forms);
void addConversionForms(Forms& forms);
void addApproximateForms(Forms& forms);
void addDivisionForms(Forms& forms);
void addDotForms(Forms& forms);

const Form* findForm(std::string_view name);

}  // namespace simulator
