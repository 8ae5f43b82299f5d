// A sweep clears one column below its second element. That leaves a bulge, whose first column it
// clears a band's width further on, and so on to the end. The next sweep clears the next columns.
#include "math/solver/kernels/parameters.h"
#include "math/solver/kernels/team.cuh"

namespace anywarp::math {
namespace {

/// Zeros lie around it, so that every step has whole squares.
template <typename T>
ANYWARP_LANES void takeBand(const ChaseParameters& given) {
  const Shape shape{ChaseParameters::kDiagonals, given.order + kBandWidth, given.count};
  forEachElement(shape, [&](int64_t member, int64_t diagonal, int64_t column) {
    const int64_t row = column + diagonal - kBandWidth;
    const bool inside = row >= column && row <= column + kBandWidth && row < given.order;
    Typed<T>(given.band, member)(row, column) =
        inside ? Typed<T>(given.matrix, member)(row, column) : T{};
  });
}

/// A block, with a thread for each row of a square. It follows two steps behind the sweep before,
/// which is an earlier block.
template <typename T>
class Sweep {
 public:
  struct Shared {
    Uninitialized<T, kBandWidth*(kBandWidth + 1)> square;
    TeamReflector<T, kBandWidth> reflector;
  };

  ANYWARP_LANES Sweep(const ChaseParameters& given, Shared& shared)
      : given_(given),
        member_(blockIdx.x % static_cast<unsigned>(given.count)),
        sweep_(blockIdx.x / static_cast<unsigned>(given.count)),
        band_(given.band, member_),
        square_{&shared.square[0], kBandWidth, kBandWidth, kBandWidth + 1},
        reflector_(shared.reflector) {}

  ANYWARP_LANES void run() const {
    int steps = 0;
#pragma unroll 1
    for (int top = sweep_ + 1; top < given_.order; top += kBandWidth) {
      await(steps + 2);
      clearBulge(top);
      reflectDiagonal(top);
      ++steps;
      announce(top + kBandWidth < given_.order ? steps : INT32_MAX);
    }
  }

 private:
  ANYWARP_LANES volatile int& progressOf(int sweep) const {
    return Typed<int>(given_.progress, member_)(sweep, 0);
  }

  ANYWARP_LANES void await(int steps) const {
    while (sweep_ > 0 && progressOf(sweep_ - 1) < steps) {
    }
    __syncthreads();
    __threadfence();
  }

  ANYWARP_LANES void announce(int steps) const {
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
      progressOf(sweep_) = steps;
    }
  }

  ANYWARP_LANES void keep(const Elements& reflectors, int top, T own) const {
    if (reflectors.data != 0) {
      Typed<T>(reflectors, member_)(top + threadIdx.x, sweep_) = own;
    }
  }

  /// Left of the diagonal, where the last step's reflector from the right makes it. At the first
  /// step there is only the sweep's own column.
  ANYWARP_LANES void clearBulge(int top) const {
    const int own = threadIdx.x;
    const int width = top == sweep_ + 1 ? 1 : kBandWidth;
    const lanewise::Grid<T> bulge{square_.data, kBandWidth, width, square_.leading};
    for (int column = 0; column < width; ++column) {
      bulge(own, column) = band_(top + own, top - width + column);
    }
    if (width > 1) {
      reflector_.fromRight(square_);
    }
    const RealOf<T> beta = reflector_.make(bulge(own, 0), kBandWidth);
    keep(given_.left, top, reflector_.packed());
    bulge(own, 0) = T{own == 0 ? beta : 0};
    reflector_.fromLeft(bulge.from(0, 1));
    for (int column = 0; column < width; ++column) {
      band_(top + own, top - width + column) = bulge(own, column);
    }
  }

  ANYWARP_LANES void reflectDiagonal(int top) const {
    const int own = threadIdx.x;
    const int width = given_.hermitian ? own + 1 : kBandWidth;
    __syncthreads();
    for (int column = 0; column < width; ++column) {
      const T value = band_(top + own, top + column);
      square_(own, column) = value;
      if (given_.hermitian) {
        // NOLINTNEXTLINE(readability-suspicious-call-argument): its mirror image
        square_(column, own) = column == own ? T{partsOf(value).real} : conjugate(value);
      }
    }
    __syncthreads();
    reflector_.fromLeft(square_);
    RealOf<T> beta = 0;
    if (!given_.hermitian) {
      beta = reflector_.make(conjugate(square_(0, own)), kBandWidth);
      keep(given_.right, top, conjugate(reflector_.packed()));
    }
    reflector_.fromRight(square_);
    const bool isCleared = !given_.hermitian && own == 0;
    for (int column = 0; column < width; ++column) {
      band_(top + own, top + column) = isCleared ? T{column == 0 ? beta : 0} : square_(own, column);
    }
  }

  const ChaseParameters& given_;
  int64_t member_;
  int sweep_;
  Typed<T> band_;
  lanewise::Grid<T> square_;
  TeamReflector<T, kBandWidth>& reflector_;
};

template <typename T>
ANYWARP_LANES void chase(const ChaseParameters& given) {
  __shared__ typename Sweep<T>::Shared shared;
  Sweep<T>(given, shared).run();
}

/// Each thread takes a column of the identity through the reflectors, from the last. Each lies one
/// row higher than the one before, so a window of rows slides up through the thread's registers.
template <typename T>
ANYWARP_LANES void formDiamonds(const DiamondParameters& given) {
  constexpr int kSide = DiamondParameters::kSide;
  __shared__ Uninitialized<T, kBandWidth * kBandWidth> vectors;
  const int own = threadIdx.x;
  const int firstSweep = (given.firstGroup + blockIdx.x) * kBandWidth;
  const int firstRow = (given.firstPlace + 2 * blockIdx.x) * kBandWidth;
  const auto identity = [&](int row) { return T{row == own ? RealOf<T>{1} : 0}; };
  for (int64_t member = blockIdx.y; member < given.count; member += gridDim.y) {
    const Typed<T> reflectors(given.reflectors, member);
    const Typed<T> diamonds(given.diamonds, member);
    __syncthreads();
    for (int index = own; index < kBandWidth * kBandWidth; index += kSide) {
      const int sweep = index / kBandWidth;
      const int top = firstRow + sweep + 1;
      vectors[index] =
          top < given.order ? reflectors(top + index % kBandWidth, firstSweep + sweep) : T{};
    }
    __syncthreads();
    T window[kBandWidth];
#pragma unroll
    for (int row = 0; row < kBandWidth; ++row) {
      window[row] = identity(kBandWidth + row);
    }
#pragma unroll 1
    for (int sweep = kBandWidth - 1; sweep >= 0; --sweep) {
      const T* const v = &vectors[sweep * kBandWidth];
      T along = window[0];
#pragma unroll
      for (int row = 1; row < kBandWidth; ++row) {
        along = along + conjugate(v[row]) * window[row];
      }
      along = along * v[0];
      diamonds(own, blockIdx.x * kSide + sweep + kBandWidth) =
          window[kBandWidth - 1] - v[kBandWidth - 1] * along;
#pragma unroll
      for (int row = kBandWidth - 2; row >= 0; --row) {
        window[row + 1] = window[row] - (row == 0 ? along : v[row] * along);
      }
      window[0] = identity(sweep);
    }
#pragma unroll
    for (int row = 0; row < kBandWidth; ++row) {
      diamonds(own, blockIdx.x * kSide + row) = window[row];
    }
  }
}

}  // namespace

ANYWARP_KERNELS(takeBand, ChaseParameters, kBlockThreads)
ANYWARP_KERNELS(chase, ChaseParameters, kBandWidth)
ANYWARP_KERNELS(formDiamonds, DiamondParameters, DiamondParameters::kSide)

}  // namespace anywarp::math
