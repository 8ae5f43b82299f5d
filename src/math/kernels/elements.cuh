// Reads and writes elements of any type, in a kernel whose arithmetic has the type T.
#pragma once

#include "math/kernels/parameters.h"
#include "math/lanewise.h"

#define ANYWARP_KERNEL(name, Parameters, threads, ...)                                 \
  extern "C" __global__ void __launch_bounds__(threads) name(const Parameters given) { \
    __VA_ARGS__(given);                                                                \
  }

/// The names end in the letters of BLAS.
// NOLINTBEGIN(bugprone-macro-parentheses): it is the name of a template
#define ANYWARP_REAL_KERNELS(name, Parameters, threads)                \
  ANYWARP_KERNEL(anywarp_##name##_s, Parameters, threads, name<float>) \
  ANYWARP_KERNEL(anywarp_##name##_d, Parameters, threads, name<double>)
#define ANYWARP_KERNELS(name, Parameters, threads)                              \
  ANYWARP_REAL_KERNELS(name, Parameters, threads)                               \
  ANYWARP_KERNEL(anywarp_##name##_c, Parameters, threads, name<Complex<float>>) \
  ANYWARP_KERNEL(anywarp_##name##_z, Parameters, threads, name<Complex<double>>)
// NOLINTEND(bugprone-macro-parentheses)

/// What KernelEntry::choose() has put in. It is a constant to our compiler, but not to nvcc.
#define ANYWARP_CHOSEN(Type, name)                  \
  [] {                                              \
    uint32_t chosen;                                \
    asm("mov.u32 %0, <" #name ">;" : "=r"(chosen)); \
    return static_cast<Type>(chosen);               \
  }()

namespace anywarp::math {

using lanewise::Complex;
using lanewise::conjugate;
using lanewise::partsOf;
using lanewise::RealOf;

template <typename T>
constexpr bool kIsComplex = !std::is_same_v<T, RealOf<T>>;

template <typename T>
ANYWARP_LANES bool isZero(T value) {
  return partsOf(value).real == 0 && partsOf(value).imaginary == 0;
}

template <typename T>
ANYWARP_LANES T conjugateWhen(bool wanted, T value) {
  return wanted ? conjugate(value) : value;
}

template <typename R>
ANYWARP_LANES R nan() {
  return std::numeric_limits<R>::quiet_NaN();
}

/// A complex one is Smith's, in which no square overflows.
template <typename T>
ANYWARP_LANES T quotient(T dividend, T divisor) {
  if constexpr (kIsComplex<T>) {
    const bool isFlat = fabs(divisor.real) >= fabs(divisor.imaginary);
    const auto major = isFlat ? divisor.real : divisor.imaginary;
    const auto minor = isFlat ? divisor.imaginary : divisor.real;
    const auto ratio = minor / major;
    const T turned = dividend * (isFlat ? T{1, -ratio} : T{ratio, -1});
    const auto size = major + minor * ratio;
    return {turned.real / size, turned.imaginary / size};
  } else {
    return dividend / divisor;
  }
}

/// For shared memory, which cannot be initialized as a Complex is.
template <typename T, int kSize>
struct Uninitialized {
  ANYWARP_LANES T& operator[](int index) { return reinterpret_cast<T*>(parts)[index]; }

  RealOf<T> parts[kSize * sizeof(T) / sizeof(RealOf<T>)];
};

template <typename Stored>
ANYWARP_LANES Stored& storedAt(uint64_t data, int64_t index) {
  return reinterpret_cast<Stored*>(data)[index];
}

/// Kernels of floats must hold no double, which a device may lack.
template <typename R>
ANYWARP_LANES R loadReal(Type type, uint64_t data, int64_t index) {
  if constexpr (std::is_same_v<R, double>) {
    return storedAt<double>(data, index);
  } else if constexpr (std::is_integral_v<R>) {
    if (type == Type::I8) {
      return storedAt<int8_t>(data, index);
    }
    return type == Type::I32 ? storedAt<int32_t>(data, index)
                             : static_cast<R>(storedAt<int64_t>(data, index));
  } else if (type == Type::F32) {
    return storedAt<float>(data, index);
  } else if (type == Type::I8) {
    return storedAt<int8_t>(data, index);
  } else {
    const uint16_t bits = storedAt<uint16_t>(data, index);
    float half;
    asm("cvt.f32.f16 %0, %1;" : "=f"(half) : "h"(bits));
    return type == Type::F16 ? half : __uint_as_float(uint32_t{bits} << 16);
  }
}

/// Rounds to nearest, and saturates integers.
template <typename R>
ANYWARP_LANES void storeReal(Type type, uint64_t data, int64_t index, R value) {
  if constexpr (std::is_same_v<R, double>) {
    storedAt<double>(data, index) = value;
  } else if constexpr (std::is_integral_v<R>) {
    if (type == Type::I64) {
      storedAt<int64_t>(data, index) = value;
    } else {
      storedAt<int32_t>(data, index) =
          min(max(int64_t{value}, int64_t{INT32_MIN}), int64_t{INT32_MAX});
    }
  } else if (type == Type::F32) {
    storedAt<float>(data, index) = value;
  } else if (type == Type::I8) {
    storedAt<int8_t>(data, index) = min(max(__float2int_rn(value), -128), 127);
  } else {
    uint16_t half;
    uint16_t brain;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(half) : "f"(value));
    asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(brain) : "f"(value));
    storedAt<uint16_t>(data, index) = type == Type::F16 ? half : brain;
  }
}

ANYWARP_LANES Elements memberOf(Elements batch, int64_t index) {
  if (batch.listed) {
    batch.data = storedAt<uint64_t>(batch.data, index);
  } else {
    batch.start += index * batch.stride;
  }
  return batch;
}

ANYWARP_LANES int64_t indexOf(const Elements& elements, int64_t row, int64_t column) {
  return elements.start + row * elements.rowStep + column * elements.columnStep;
}

/// A member of a batch whose elements are known to be T, and not conjugated.
template <typename T>
class Typed {
 public:
  ANYWARP_LANES Typed(const Elements& batch, int64_t member)
      : first_(&storedAt<T>(memberOf(batch, member).data, memberOf(batch, member).start)),
        rowStep_(batch.rowStep),
        columnStep_(batch.columnStep) {}

  ANYWARP_LANES T& operator()(int64_t row, int64_t column) const {
    return first_[row * rowStep_ + column * columnStep_];
  }

 private:
  T* first_;
  int64_t rowStep_;
  int64_t columnStep_;
};

template <typename T>
ANYWARP_LANES T load(const Elements& from, int64_t row, int64_t column = 0) {
  const int64_t index = indexOf(from, row, column);
  if constexpr (kIsComplex<T>) {
    const Type part = realOf(from.type);
    const bool paired = part != from.type;
    T value{loadReal<RealOf<T>>(part, from.data, paired ? 2 * index : index)};
    if (paired) {
      value.imaginary = loadReal<RealOf<T>>(part, from.data, 2 * index + 1);
    }
    return conjugateWhen(from.conjugated, value);
  } else {
    return loadReal<T>(from.type, from.data, index);
  }
}

/// A real place takes the real part.
template <typename T>
ANYWARP_LANES void store(const Elements& to, int64_t row, int64_t column, T value) {
  const int64_t index = indexOf(to, row, column);
  const Type part = realOf(to.type);
  const bool paired = kIsComplex<T> && part != to.type;
  storeReal(part, to.data, paired ? 2 * index : index, partsOf(value).real);
  if (paired) {
    storeReal(part, to.data, 2 * index + 1, partsOf(conjugateWhen(to.conjugated, value)).imaginary);
  }
}

template <typename T>
ANYWARP_LANES T valueOf(const Factor& factor) {
  T known;
  memcpy(&known, factor.known, sizeof known);
  return factor.place.data != 0 ? load<T>(factor.place, 0) : known;
}

/// y = alpha sum + beta y, where y is not read if beta is zero.
template <typename T>
ANYWARP_LANES void accumulate(const Elements& y, int64_t row, T alpha, T sum, T beta) {
  store(y, row, 0, isZero(beta) ? alpha * sum : alpha * sum + beta * load<T>(y, row));
}

ANYWARP_LANES int64_t threadInGrid() { return int64_t{blockIdx.x} * blockDim.x + threadIdx.x; }
ANYWARP_LANES int64_t threadsInGrid() { return int64_t{gridDim.x} * blockDim.x; }

/// Calls `visit(member, row, column)` for the block's share of a batch: see Batch::blocks().
template <typename Visit>
ANYWARP_LANES void forEachElement(const Shape& shape, const Visit& visit) {
  const unsigned down = (shape.rows + Shape::kBlockRows - 1) / Shape::kBlockRows;
  const int64_t row =
      int64_t{blockIdx.x % down} * Shape::kBlockRows + threadIdx.x % Shape::kBlockRows;
  const int64_t left = int64_t{blockIdx.x / down} * Shape::kBlockColumns;
  const int64_t right = row < shape.rows ? min(left + Shape::kBlockColumns, shape.columns) : 0;
  for (int64_t member = blockIdx.y; member < shape.count; member += gridDim.y) {
#pragma unroll 1
    for (int64_t column = left + threadIdx.x / Shape::kBlockRows; column < right;
         column += kBlockThreads / Shape::kBlockRows) {
      visit(member, row, column);
    }
  }
}

/// Merges the values of `ways` threads that lie `step` apart, for the one whose `way` is 0. The
/// whole block must call it.
template <typename T, typename Merge>
ANYWARP_LANES T mergeWays(T value, int way, int ways, int step, const Merge& merge) {
  __shared__ __align__(8) unsigned char room[kBlockThreads * sizeof(T)];
  T* const values = reinterpret_cast<T*>(room);
  for (int half = ways / 2; half > 0; half /= 2) {
    __syncthreads();
    values[threadIdx.x] = value;
    __syncthreads();
    if (way < half) {
      value = merge(value, values[threadIdx.x + half * step]);
    }
  }
  return value;
}

template <typename T>
ANYWARP_LANES T sumWays(T value, int way, int ways, int step) {
  return mergeWays(value, way, ways, step, [](T a, T b) { return a + b; });
}

}  // namespace anywarp::math
