// Level 1 of BLAS.
#include "math/blas/kernels/parameters.h"
#include "math/kernels/elements.cuh"

namespace anywarp::math {
namespace {

/// The flag says which elements of the matrix are given. The others are 0, 1 or -1.
template <typename T>
ANYWARP_LANES void rotateModified(const CombineParameters& given, T& x, T& y) {
  const auto flag = partsOf(valueOf<T>(given.factors[0])).real;
  const T one{1};
  const T h11 = flag == 0 ? one : valueOf<T>(given.factors[1]);
  const T h21 = flag > 0 ? T{-1} : valueOf<T>(given.factors[2]);
  const T h12 = flag > 0 ? one : valueOf<T>(given.factors[3]);
  const T h22 = flag == 0 ? one : valueOf<T>(given.factors[4]);
  if (flag != -2) {
    const T first = h11 * x + h12 * y;
    y = h21 * x + h22 * y;
    x = first;
  }
}

template <typename T>
ANYWARP_LANES void combine(const CombineParameters& given) {
  using Kind = CombinationKind;
  const Kind kind = given.kind;
  const T alpha = valueOf<T>(given.factors[0]);
  const T sine = valueOf<T>(given.factors[1]);
  if (kind == Kind::Axpy && isZero(alpha)) {
    return;
  }
  for (int64_t index = threadInGrid(); index < given.size; index += threadsInGrid()) {
    const T oldX = load<T>(given.x, index);
    const T oldY = kind == Kind::Copy || kind == Kind::Scale ? T{} : load<T>(given.y, index);
    T x = oldY;
    T y = oldX;
    if (kind == Kind::Scale) {
      x = given.realFactor ? oldX * partsOf(alpha).real : oldX * alpha;
    } else if (kind == Kind::Axpy) {
      y = alpha * oldX + oldY;
    } else if (kind == Kind::Rotate) {
      x = alpha * oldX + sine * oldY;
      y = alpha * oldY - conjugate(sine) * oldX;
    } else if (kind == Kind::RotateModified) {
      rotateModified(given, x = oldX, y = oldY);
    }
    if (kind != Kind::Copy && kind != Kind::Axpy) {
      store(given.x, index, 0, x);
    }
    if (kind != Kind::Scale) {
      store(given.y, index, 0, y);
    }
  }
}

/// A norm is a scale and a sum of scaled squares. An extreme is a rank, of which the lowest wins,
/// and a position from 1.
template <typename R>
struct Partial {
  Complex<R> value;
  int64_t position;
};

using Reduction = ReductionKind;

template <typename R>
ANYWARP_LANES Partial<R> merge(Reduction kind, Partial<R> a, Partial<R> b) {
  if (kind == Reduction::Norm) {
    const bool ordered = a.value.real >= b.value.real;
    const Complex<R> large = ordered ? a.value : b.value;
    const Complex<R> slight = ordered ? b.value : a.value;
    const R ratio = slight.real == large.real ? 1 : slight.real / large.real;
    return {{large.real, large.imaginary + slight.imaginary * ratio * ratio}};
  }
  if (kind == Reduction::Largest || kind == Reduction::Smallest) {
    const bool better =
        b.value.real < a.value.real || (!(a.value.real < b.value.real) && b.position < a.position);
    return a.position == 0 || (b.position != 0 && better) ? b : a;
  }
  return {a.value + b.value};
}

template <typename T, typename R = RealOf<T>>
ANYWARP_LANES Partial<R> partialOf(const ReduceParameters& given, int64_t index) {
  const T x = load<T>(given.x, index);
  if (given.kind == Reduction::Dot) {
    return {partsOf(x * load<T>(given.y, index))};
  }
  const R real = fabs(partsOf(x).real);
  const R imaginary = fabs(partsOf(x).imaginary);
  if (given.kind == Reduction::Norm) {
    return merge<R>(given.kind, {{real, 1}}, {{imaginary, 1}});
  }
  return {{given.kind == Reduction::Largest ? -(real + imaginary) : real + imaginary}, index + 1};
}

template <typename T, typename R = RealOf<T>>
ANYWARP_LANES void reduce(const ReduceParameters& given) {
  static_assert(sizeof(Partial<R>) <= ReduceParameters::kPartialBytes);
  auto* const partials = reinterpret_cast<Partial<R>*>(given.partials);
  const auto mergeTwo = [&](Partial<R> a, Partial<R> b) { return merge(given.kind, a, b); };
  Partial<R> own{};
  const int64_t size = given.merged > 0 ? given.merged : given.size;
  for (int64_t index = threadInGrid(); index < size; index += threadsInGrid()) {
    own = mergeTwo(own, given.merged > 0 ? partials[index] : partialOf<T>(given, index));
  }
  own = mergeWays(own, threadIdx.x, kBlockThreads, 1, mergeTwo);
  if (threadIdx.x != 0) {
    return;
  }
  if (gridDim.x > 1) {
    partials[blockIdx.x] = own;
  } else if (given.kind == Reduction::Largest || given.kind == Reduction::Smallest) {
    store(given.result, 0, 0, own.position);
  } else if (given.kind == Reduction::Norm) {
    store(given.result, 0, 0, own.value.real * sqrt(own.value.imaginary));
  } else {
    store(given.result, 0, 0, own.value);
  }
}

}  // namespace

ANYWARP_KERNELS(combine, CombineParameters, kBlockThreads)
ANYWARP_KERNELS(reduce, ReduceParameters, kBlockThreads)

}  // namespace anywarp::math
