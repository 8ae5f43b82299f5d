#include "device/cpu/services/bulk_arithmetic.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <cstring>
#include <type_traits>

namespace anywarp::cpu {
namespace {

constexpr uint16_t kCanonicalHalfNan = 0x7FFF;

template <typename Integer>
Integer reduceIntegers(BulkReduction reduction, Integer old, Integer operand) {
  using Unsigned = std::make_unsigned_t<Integer>;
  switch (reduction) {
    case BulkReduction::Min:
      return std::min(old, operand);
    case BulkReduction::Max:
      return std::max(old, operand);
    case BulkReduction::Inc:
      return old >= operand ? 0 : old + 1;
    case BulkReduction::Dec:
      return old == 0 || old > operand ? operand : old - 1;
    case BulkReduction::And:
      return old & operand;
    case BulkReduction::Or:
      return old | operand;
    case BulkReduction::Xor:
      return old ^ operand;
    default:
      return static_cast<Unsigned>(old) + static_cast<Unsigned>(operand);
  }
}

/// As min and max do, it passes over a NaN, and takes -0 to be less than +0.
float reduceFloats(BulkReduction reduction, float old, float operand) {
  if (reduction == BulkReduction::Add) {
    return old + operand;
  }
  if (std::isnan(old) || std::isnan(operand)) {
    return std::isnan(old) ? operand : old;
  }
  const bool oldIsLess = old == operand ? std::signbit(old) : old < operand;
  return oldIsLess == (reduction == BulkReduction::Min) ? old : operand;
}

float withoutSubnormal(float value) {
  return std::fpclassify(value) == FP_SUBNORMAL ? std::copysign(0.0F, value) : value;
}

/// A float's upper bits, rounded to nearest even.
uint32_t roundedOff(float value, uint32_t droppedBits) {
  const auto bits = std::bit_cast<uint32_t>(value);
  const uint32_t half = 1U << (droppedBits - 1);
  return (std::isnan(value) ? INT32_MAX : bits + half - 1 + (bits >> droppedBits & 1)) >>
         droppedBits;
}

// A float has so many more bits than these two that rounding twice does no harm.

uint16_t reduceHalves(BulkReduction reduction, uint16_t old, uint16_t operand) {
  const float result =
      reduceFloats(reduction, std::bit_cast<_Float16>(old), std::bit_cast<_Float16>(operand));
  return std::isnan(result) ? kCanonicalHalfNan
                            : std::bit_cast<uint16_t>(static_cast<_Float16>(result));
}

uint16_t reduceBfloats(BulkReduction reduction, uint16_t old, uint16_t operand) {
  const auto widen = [](uint32_t bits) { return std::bit_cast<float>(bits << 16); };
  return roundedOff(reduceFloats(reduction, widen(old), widen(operand)), 16);
}

float addFlushing(BulkReduction /*add*/, float old, float operand) {
  return withoutSubnormal(withoutSubnormal(old) + withoutSubnormal(operand));
}

double addDoubles(BulkReduction /*add*/, double old, double operand) { return old + operand; }

}  // namespace

void reduceElements(std::byte* to, const std::byte* from, uint32_t bytes, BulkReduction reduction,
                    BulkElement element) {
  const auto with = [&]<typename T>(T (*combine)(BulkReduction, T, T)) {
    for (uint32_t offset = 0; offset + sizeof(T) <= bytes; offset += sizeof(T)) {
      T operand{};
      std::memcpy(&operand, from + offset, sizeof operand);
      const std::atomic_ref place(*reinterpret_cast<T*>(to + offset));
      T old = place.load(std::memory_order_relaxed);
      while (!place.compare_exchange_weak(old, combine(reduction, old, operand),
                                          std::memory_order_relaxed)) {
      }
    }
  };
  switch (element) {
    case BulkElement::S32:
      return with(reduceIntegers<int32_t>);
    case BulkElement::U64:
      return with(reduceIntegers<uint64_t>);
    case BulkElement::S64:
      return with(reduceIntegers<int64_t>);
    case BulkElement::F16:
      return with(reduceHalves);
    case BulkElement::Bf16:
      return with(reduceBfloats);
    case BulkElement::F32:
    case BulkElement::Tf32:
      return with(reduceFloats);
    case BulkElement::F32Ftz:
    case BulkElement::Tf32Ftz:
      return with(addFlushing);
    case BulkElement::F64:
      return with(addDoubles);
    default:
      return with(reduceIntegers<uint32_t>);
  }
}

void roundToTf32(std::byte* to, const std::byte* from, uint32_t bytes, bool flushes) {
  constexpr uint32_t kDroppedBits = 13;
  for (uint32_t offset = 0; offset + sizeof(float) <= bytes; offset += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, from + offset, sizeof value);
    const uint32_t bits = roundedOff(flushes ? withoutSubnormal(value) : value, kDroppedBits)
                          << kDroppedBits;
    std::memcpy(to + offset, &bits, sizeof bits);
  }
}

}  // namespace anywarp::cpu
