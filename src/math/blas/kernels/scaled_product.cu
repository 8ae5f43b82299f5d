// What comes before and after a product of 8-bit floats.
#include "math/blas/kernels/product.cuh"

namespace anywarp::math {
namespace {

using ScaleMode = FactorScales::Mode;

/// The two in a word's lower half.
ANYWARP_LANES float2 widenedPair(Type type, uint32_t bytes) {
  const auto pair = static_cast<uint16_t>(bytes);
  uint32_t halves = __byte_perm(bytes, 0, 0x1404);  // E5M2 is a half's upper byte
  if (type == Type::E4M3) {
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(halves) : "h"(pair));
  }
  float2 wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide.x) : "h"(static_cast<uint16_t>(halves)));
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide.y) : "h"(static_cast<uint16_t>(halves >> 16)));
  return wide;
}

ANYWARP_LANES float loadAny(const Elements& from, int64_t row, int64_t column) {
  return is8BitFloat(from.type)
             ? widenedPair(from.type, storedAt<uint8_t>(from.data, indexOf(from, row, column))).x
             : load<float>(from, row, column);
}

ANYWARP_LANES void storeAny(const Elements& to, int64_t row, int64_t column, float value) {
  if (!is8BitFloat(to.type)) {
    store(to, row, column, value);
    return;
  }
  uint16_t finer;
  uint16_t wider;
  asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %1;" : "=h"(finer) : "f"(value));
  asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %1;" : "=h"(wider) : "f"(value));
  storedAt<uint8_t>(to.data, indexOf(to, row, column)) = to.type == Type::E4M3 ? finer : wider;
}

ANYWARP_LANES float scaleAt(uint64_t scales, int64_t place = 0) {
  return scales != 0 ? storedAt<float>(scales, place) : 1;
}

/// Up to four of a column, whose rows have a step of 1 if there are several.
ANYWARP_LANES uint32_t quadAt(const Elements& from, int64_t top, int64_t column, int64_t rows) {
  const uint64_t first = from.data + indexOf(from, top, column);
  if (first % 4 == 0 && top + 4 <= rows) {
    return storedAt<uint32_t>(first, 0);
  }
  uint32_t bytes = 0;
#pragma unroll 1
  for (int row = 0; row < 4 && top + row < rows; ++row) {
    bytes |= uint32_t{storedAt<uint8_t>(first, row)} << 8 * row;
  }
  return bytes;
}

ANYWARP_LANES float scaleOfElement(const WidenParameters& given, int64_t row, int64_t column) {
  const Shape& shape = given.shape;
  const int64_t place = given.rowsAreInner
                            ? given.scales.placeOf(column, row, shape.columns, shape.rows)
                            : given.scales.placeOf(row, column, shape.rows, shape.columns);
  return given.scales.mode == ScaleMode::Runs32
             ? __uint_as_float(bitsOfPower(storedAt<uint8_t>(given.scales.data, place)))
             : scaleAt(given.scales.data, place);
}

ANYWARP_LANES void storeQuad(const Elements& to, int64_t top, int64_t column, float4 values) {
  const int64_t index = indexOf(to, top, column) / 4;
  const auto narrowed = [&](float low, float high) {
    uint32_t halves;
    uint32_t brains;
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(halves) : "f"(high), "f"(low));
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(brains) : "f"(high), "f"(low));
    return to.type == Type::F16 ? halves : brains;
  };
  if (to.type == Type::F32) {
    storedAt<float4>(to.data, index) = values;
  } else {
    storedAt<uint2>(to.data, index) = {narrowed(values.x, values.y), narrowed(values.z, values.w)};
  }
}

ANYWARP_LANES void widen(const WidenParameters& given) {
  constexpr int kRows = WidenParameters::kRows;
  const int64_t rows = given.shape.rows;
  const bool vanishes = valueOf<float>(given.alpha) == 0;
  const Shape quads{(rows + kRows - 1) / kRows, given.shape.columns, given.shape.count};
  forEachElement(quads, [&](int64_t member, int64_t quad, int64_t column) {
    const int64_t top = quad * kRows;
    const uint32_t bytes = vanishes ? 0 : quadAt(memberOf(given.from, member), top, column, rows);
    const float2 upper = widenedPair(given.from.type, bytes);
    const float2 lower = widenedPair(given.from.type, bytes >> 16);
    float4 values{upper.x, upper.y, lower.x, lower.y};
    if (given.scales.changesAlongSums()) {
      const float first = scaleOfElement(given, top, column);
      const auto of = [&](int row) {
        return given.rowsAreInner ? first : scaleOfElement(given, min(top + row, rows - 1), column);
      };
      values = {values.x * first, values.y * of(1), values.z * of(2), values.w * of(3)};
    }
    storeQuad(memberOf(given.to, member), top, column, values);
  });
}

/// Magnitudes are ordered as their bits are, with a NaN above all.
ANYWARP_LANES uint32_t bitsOfMagnitude(float value) { return __float_as_uint(value) & INT32_MAX; }

/// A thread's share of one row. Its warp has a run of rows, and all its lanes take each step.
class ScaledRow {
 public:
  ANYWARP_LANES ScaledRow(const FinishScaledParameters& given, int64_t row)
      : given_(given), product_(given.product), scaling_(given.scaling), row_(row) {}

  ANYWARP_LANES void finish(int64_t member, int64_t column) {
    const ProductEpilogue<float> epilogue(product_, member, 0);
    const bool inside = row_ < product_.rows && column < product_.columns;
    const float input = inside ? inputAt(epilogue, member, column) : 0;
    const float value = inside ? epilogue.activated(row_, column, input) : 0;
    mostInput_ = max(mostInput_, bitsOfMagnitude(input));
    most_ = max(most_, bitsOfMagnitude(value));
    const uint32_t positives = __ballot_sync(~0U, input > 0);
    const float scale =
        scaling_.d.runScales != 0 ? scaleOfRun(column, value) : scaleAt(scaling_.d.scale);
    if (!inside) {
      return;
    }
    if (epilogue.hasMask() && row_ % 8 == 0) {
      epilogue.storeMask(row_, column, positives >> row_ % kShortRun);
    }
    if (epilogue.keepsInput()) {
      storeAny(memberOf(product_.auxiliary, member), row_, column,
               input * scaleAt(scaling_.auxiliary.scale));
    }
    storeAny(memberOf(product_.d, member), row_, column, value * scale);
  }

  ANYWARP_LANES void storeMaxima() const {
    raise(scaling_.d.maximum, most_);
    raise(scaling_.auxiliary.maximum, mostInput_);
  }

 private:
  /// Those that are the same along a sum have waited for it.
  static ANYWARP_LANES float scaleFor(const FactorScales& scales, ScaleMode mode, int64_t place) {
    return scales.mode == mode ? scaleAt(scales.data, place) : 1;
  }

  /// Of the activation.
  ANYWARP_LANES float inputAt(const ProductEpilogue<float>& epilogue, int64_t member,
                              int64_t column) const {
    const auto both = [&](ScaleMode mode, int64_t ofA, int64_t ofB, float value) {
      return value * scaleFor(scaling_.a, mode, ofA) * scaleFor(scaling_.b, mode, ofB);
    };
    float value = 0;
    if (const float alpha = product_.depth > 0 ? valueOf<float>(product_.alpha) : 0; alpha != 0) {
      const float common = both(ScaleMode::Whole, 0, 0, alpha);
      const float sum = Typed<float>(given_.sums, member)(row_, column);
      value = common != 0 ? common * both(ScaleMode::Outer, row_, column, sum) : 0;
    }
    value = epilogue.byRow(value, product_.rowAlphas, row_);
    auto beta = valueOf<float>(product_.beta);
    beta = beta != 0 ? beta * scaleAt(scaling_.c) : 0;
    if (beta != 0) {
      const float addend = beta * loadAny(memberOf(product_.c, member), row_, column);
      value += epilogue.byRow(addend, product_.rowBetas, row_);
    }
    return epilogue.biased(value, row_);
  }

  /// Stores the run's power of two, which is 0 in the padding, and returns its reciprocal.
  ANYWARP_LANES float scaleOfRun(int64_t column, float value) const {
    const float most = __uint_as_float(__reduce_max_sync(~0U, bitsOfMagnitude(value)));
    const uint8_t power = powerCovering(__float_as_uint(most / greatestOf8Bits(product_.d.type)));
    if (row_ % kShortRun == 0) {
      constexpr FactorScales kRuns{ScaleMode::Runs32};
      storedAt<uint8_t>(scaling_.d.runScales,
                        kRuns.placeOf(column, row_, product_.columns, product_.rows)) = power;
    }
    return 1 / __uint_as_float(bitsOfPower(power));
  }

  ANYWARP_LANES void raise(uint64_t maximum, uint32_t bits) const {
    const uint32_t most = __reduce_max_sync(~0U, bits);
    if (maximum != 0 && row_ % kShortRun == 0) {
      atomicMax(&storedAt<uint32_t>(maximum, 0), most);
    }
  }

  const FinishScaledParameters& given_;
  const ProductParameters& product_;
  const Scaling& scaling_;
  int64_t row_;
  uint32_t most_ = 0;
  uint32_t mostInput_ = 0;
};

/// It has the blocks of forEachElement(), but no thread leaves its loops early.
ANYWARP_LANES void finishScaled(const FinishScaledParameters& given) {
  const unsigned down = (given.shape.rows + Shape::kBlockRows - 1) / Shape::kBlockRows;
  const int64_t top = int64_t{blockIdx.x % down} * Shape::kBlockRows;
  const int64_t left = int64_t{blockIdx.x / down} * Shape::kBlockColumns;
  ScaledRow row(given, top + threadIdx.x % Shape::kBlockRows);
  for (int64_t member = blockIdx.y; member < given.shape.count; member += gridDim.y) {
#pragma unroll 1
    for (int first = 0; first < Shape::kBlockColumns; first += kBlockThreads / Shape::kBlockRows) {
      row.finish(member, left + first + threadIdx.x / Shape::kBlockRows);
    }
  }
  row.storeMaxima();
}

}  // namespace

ANYWARP_KERNEL(anywarp_widen_s, WidenParameters, kBlockThreads, widen)
ANYWARP_KERNEL(anywarp_finishScaled_s, FinishScaledParameters, kBlockThreads, finishScaled)

}  // namespace anywarp::math
