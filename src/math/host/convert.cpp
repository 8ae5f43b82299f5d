#include "math/host/convert.h"

#include <bit>
#include <cmath>
#include <limits>

#include "math/host/vectorized.h"

namespace anywarp::math {
namespace {

/// The upper half of a float.
struct BrainFloat {
  uint16_t bits;

  ANYWARP_INLINE explicit BrainFloat(float value) {
    const auto word = std::bit_cast<uint32_t>(value);
    const uint32_t rounded = word + 0x7fff + ((word >> 16) & 1);
    bits = __builtin_isnan(value) ? 0x7fff : rounded >> 16;
  }
  ANYWARP_INLINE explicit operator float() const {
    return std::bit_cast<float>(uint32_t{bits} << 16);
  }
  explicit operator double() const { return static_cast<float>(*this); }
};

/// Both kinds are read as halves. E5M2 is a half's upper byte. E4M3 has a bias of 7 for a half's
/// 15, no infinity, and one NaN of each sign.
template <Type kType>
struct ByteFloat {
  static constexpr int kMantissaBits = kType == Type::E4M3 ? 3 : 2;
  static constexpr int kBias = kType == Type::E4M3 ? 7 : 15;
  static constexpr uint8_t kNan = 0x7f;

  uint8_t bits;

  ANYWARP_INLINE explicit ByteFloat(float value) {
    constexpr int kDropped = 23 - kMantissaBits;
    constexpr float kLeastNormal = 1.0F / (1 << (kBias - 1));
    // A sum with this has the unit of a subnormal in its last place.
    constexpr float kAligner = kLeastNormal * (1 << kDropped);
    const float magnitude = std::min(std::abs(value), greatestOf8Bits(kType));
    const auto word = std::bit_cast<uint32_t>(magnitude);
    const uint32_t rounded = word + (1 << (kDropped - 1)) - 1 + ((word >> kDropped) & 1);
    const uint32_t normal = (rounded >> kDropped) - ((127 - kBias) << kMantissaBits);
    const uint32_t subnormal = std::bit_cast<uint32_t>(magnitude + kAligner) & kNan;
    const uint32_t sign = std::bit_cast<uint32_t>(value) >> 31 << 7;
    const uint32_t finite = sign | (magnitude < kLeastNormal ? subnormal : normal);
    bits = __builtin_isnan(value) ? kNan : finite;
  }
  ANYWARP_INLINE explicit operator float() const {
    const uint16_t half = (bits & ~kNan) << 8 | (bits & kNan) << (10 - kMantissaBits);
    const float value = static_cast<float>(std::bit_cast<_Float16>(half)) * (1 << (15 - kBias));
    return (bits & kNan) == kNan ? NAN : value;
  }
  explicit operator double() const { return static_cast<float>(*this); }
};

template <typename Function>
void withRealType(Type type, const Function& function) {
  switch (type) {
    case Type::F32:
      return function(float{});
    case Type::F64:
      return function(double{});
    case Type::F16:
      return function(_Float16{});
    case Type::BF16:
      return function(BrainFloat(0));
    case Type::E4M3:
      return function(ByteFloat<Type::E4M3>(0));
    case Type::E5M2:
      return function(ByteFloat<Type::E5M2>(0));
    case Type::I8:
      return function(int8_t{});
    case Type::U8:
      return function(uint8_t{});
    case Type::I32:
      return function(int32_t{});
    default:
      return function(int64_t{});
  }
}

template <typename To>
To narrowed(double value) {
  if constexpr (std::is_integral_v<To>) {
    using Limits = std::numeric_limits<To>;
    if (value >= static_cast<double>(Limits::max())) {
      return Limits::max();
    }
    return std::isnan(value) ? 0 : std::rint(std::max<double>(value, Limits::min()));
  } else {
    return static_cast<To>(value);
  }
}

/// Any pair of real types, by way of doubles.
void convertSlowly(const HostVector& from, const HostVector& to) {
  constexpr int64_t kRun = 256;
  std::array<double, kRun> run;
  for (int64_t first = 0; first < to.size; first += kRun) {
    const int64_t count = std::min(kRun, to.size - first);
    withRealType(from.type, [&]<typename From>(From) {
#pragma clang loop vectorize(disable) unroll(disable)
      for (int64_t index = 0; index < count; ++index) {
        run[index] = static_cast<double>(from.at<From>(first + index));
      }
    });
    withRealType(to.type, [&]<typename To>(To) {
#pragma clang loop vectorize(disable) unroll(disable)
      for (int64_t index = 0; index < count; ++index) {
        to.at<To>(first + index) = narrowed<To>(run[index]);
      }
    });
  }
}

template <typename From, typename To>
void convertQuickly(const HostVector& from, const HostVector& to) {
  vectorized([&]() ANYWARP_INLINE {
    const auto* __restrict source = reinterpret_cast<const From*>(from.data);
    auto* __restrict destination = reinterpret_cast<To*>(to.data);
    for (int64_t index = 0, size = to.size; index < size; ++index) {
      destination[index] = static_cast<To>(source[index]);
    }
  });
}

/// The contiguous conversions that matrix products spend time in.
struct QuickConversion {
  Type from;
  Type to;
  void (*function)(const HostVector&, const HostVector&);
};

constexpr std::array kQuickConversions{
    QuickConversion{Type::F16, Type::F32, convertQuickly<_Float16, float>},
    QuickConversion{Type::F32, Type::F16, convertQuickly<float, _Float16>},
    QuickConversion{Type::BF16, Type::F32, convertQuickly<BrainFloat, float>},
    QuickConversion{Type::F32, Type::BF16, convertQuickly<float, BrainFloat>},
    QuickConversion{Type::I8, Type::F32, convertQuickly<int8_t, float>},
    QuickConversion{Type::E4M3, Type::F32, convertQuickly<ByteFloat<Type::E4M3>, float>},
    QuickConversion{Type::F32, Type::E4M3, convertQuickly<float, ByteFloat<Type::E4M3>>},
    QuickConversion{Type::E5M2, Type::F32, convertQuickly<ByteFloat<Type::E5M2>, float>},
    QuickConversion{Type::F32, Type::E5M2, convertQuickly<float, ByteFloat<Type::E5M2>>},
};

template <size_t kBytes>
void copyElements(const HostVector& from, const HostVector& to) {
  for (int64_t index = 0; index < to.size; ++index) {
    to.at<std::array<std::byte, kBytes>>(index) = from.at<std::array<std::byte, kBytes>>(index);
  }
}

void copyInOneType(const HostVector& from, const HostVector& to) {
  constexpr std::array kBySize{copyElements<1>, copyElements<2>, copyElements<4>, copyElements<8>,
                               copyElements<16>};
  const uint64_t size = sizeOf(to.type);
  if (from.step != 1 || to.step != 1) {
    kBySize[std::countr_zero(size)](from, to);
  } else if (from.data != to.data) {
    std::memmove(to.data, from.data, to.size * size);
  }
}

/// Part 0 is the real one.
HostVector partOf(const HostVector& vector, int64_t part) {
  const Type real = realOf(vector.type);
  return {real, vector.data + part * sizeOf(real), vector.size,
          vector.step * (isComplex(vector.type) ? 2 : 1)};
}

}  // namespace

void convert(const HostVector& from, const HostVector& to) {
  if (to.size == 0) {
    return;
  }
  if (from.type == to.type) {
    copyInOneType(from, to);
    return;
  }
  if (isComplex(from.type) || isComplex(to.type)) {
    convert(partOf(from, 0), partOf(to, 0));
    if (isComplex(to.type)) {
      isComplex(from.type) ? convert(partOf(from, 1), partOf(to, 1)) : fill(partOf(to, 1), 0);
    }
    return;
  }
  for (const QuickConversion& quick : kQuickConversions) {
    if (quick.from == from.type && quick.to == to.type && from.step == 1 && to.step == 1) {
      quick.function(from, to);
      return;
    }
  }
  convertSlowly(from, to);
}

void convert(const HostMatrix& from, const HostMatrix& to) {
  if (from.leading == to.rows && to.leading == to.rows) {
    convert(HostVector{from.type, from.data, to.size()}, HostVector{to.type, to.data, to.size()});
    return;
  }
  for (int64_t column = 0; column < to.columns && to.rows > 0; ++column) {
    convert(from.column(column), to.column(column));
  }
}

HostVector inType(Host& host, const HostVector& vector, Type type) {
  const HostVector copy = vector.type == type ? vector : host.temporary(type, vector.size);
  if (vector.type != type) {
    convert(vector, copy);
  }
  return copy;
}

HostMatrix inType(Host& host, const HostMatrix& matrix, Type type) {
  if (matrix.type == type) {
    return matrix;
  }
  const HostMatrix copy = host.temporary(type, matrix.rows, matrix.columns);
  convert(matrix, copy);
  return copy;
}

HostMatrix copyOf(Host& host, const HostMatrix& matrix) {
  const HostMatrix copy = host.temporary(matrix.type, matrix.rows, matrix.columns);
  convert(matrix, copy);
  return copy;
}

std::complex<double> elementOf(const HostVector& vector, int64_t index) {
  std::array<double, 2> parts{};
  for (int part = 0; part < (isComplex(vector.type) ? 2 : 1); ++part) {
    withRealType(realOf(vector.type), [&]<typename From>(From) {
      parts[part] = static_cast<double>(partOf(vector, part).at<From>(index));
    });
  }
  return {parts[0], parts[1]};
}

void setElement(const HostVector& vector, int64_t index, std::complex<double> value) {
  for (int part = 0; part < (isComplex(vector.type) ? 2 : 1); ++part) {
    withRealType(realOf(vector.type), [&]<typename To>(To) {
      partOf(vector, part).at<To>(index) = narrowed<To>(part == 0 ? value.real() : value.imag());
    });
  }
}

void fill(const HostVector& vector, std::complex<double> value) {
  if (vector.size > 0) {
    setElement(vector, 0, value);
    copyInOneType({vector.type, vector.data, vector.size, 0}, vector);
  }
}

void fill(const HostMatrix& matrix, std::complex<double> value) {
  for (int64_t column = 0; column < matrix.columns && matrix.rows > 0; ++column) {
    fill(matrix.column(column), value);
  }
}

Number Number::of(Type type, std::complex<double> value) {
  Number number;
  number.type_ = type;
  setElement({type, number.bytes_.data(), 1}, 0, value);
  return number;
}

std::complex<double> Number::value() const {
  return elementOf({type_, const_cast<std::byte*>(bytes_.data()), 1}, 0);
}

}  // namespace anywarp::math
