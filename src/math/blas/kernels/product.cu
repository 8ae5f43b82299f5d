// A block multiplies panels in shared memory, which is where elements are widened. Each thread has
// eight rows of the tile, so that it owns a byte of ReLU's mask.
#include "math/blas/kernels/parameters.h"
#include "math/kernels/elements.cuh"

namespace anywarp::math {
namespace {

using Activation = EpilogueActivation;

constexpr int kTileRows = ProductParameters::kTileRows;
constexpr int kTileColumns = ProductParameters::kTileColumns;
constexpr int kOwnRows = 8;
constexpr int kOwnColumns = kTileRows * kTileColumns / kBlockThreads / kOwnRows;

template <typename T, int kLines>
class Panel {
 public:
  static constexpr int kDepth = sizeof(T) > 4 ? 8 : 16;

  /// Takes the rows from `line` and the columns from `inner`. Neighbours read neighbours.
  ANYWARP_LANES void fetch(const Elements& from, int64_t line, int64_t lines, int64_t inner,
                           int64_t depth) {
    const bool downwards = from.rowStep == 1;
#pragma unroll 1
    for (unsigned index = threadIdx.x; index < kLines * kDepth; index += kBlockThreads) {
      const int row = downwards ? index % kLines : index / kDepth;
      const int column = downwards ? index / kLines : index % kDepth;
      const bool inside = line + row < lines && inner + column < depth;
      at(row, column) = inside ? load<T>(from, line + row, inner + column) : T{};
    }
  }

  ANYWARP_LANES T& at(int line, int inner) {
    return reinterpret_cast<T*>(room_)[inner * kPitch + line];
  }

 private:
  static constexpr int kPitch = kLines + 4;  // spreads a transposing store over the banks

  alignas(16) unsigned char room_[kDepth * kPitch * sizeof(T)];
};

/// GELU's gate is the logistic function of this cubic.
template <typename R>
ANYWARP_LANES R activate(const ProductParameters& given, const Elements& auxiliary, int64_t row,
                         int64_t column, R value, uint32_t& mask) {
  constexpr R kSlope = 1.5957691216057308;
  constexpr R kCubic = 0.044715;
  const auto gateOf = [](R x) { return 1 / (1 + exp(-kSlope * x * (1 + kCubic * x * x))); };
  if (given.activation == Activation::Relu) {
    mask |= (value > 0 ? 1 : 0) << row % kOwnRows;
    return value < 0 ? 0 : value;
  }
  if (given.activation == Activation::ReluGradient) {
    const int bits = storedAt<uint8_t>(auxiliary.data, indexOf(auxiliary, row / 8, column));
    return (bits >> row % 8 & 1) != 0 ? value : 0;
  }
  if (given.activation == Activation::Gelu) {
    if (auxiliary.data != 0) {
      store(auxiliary, row, column, value);
    }
    return value * gateOf(value);
  }
  const R x = load<R>(auxiliary, row, column);
  const R gate = gateOf(x);
  return value * (gate + x * gate * (1 - gate) * kSlope * (1 + 3 * kCubic * x * x));
}

template <typename T, typename Sum>
ANYWARP_LANES void finishColumn(const ProductParameters& given, int64_t member, int64_t top,
                                int64_t column, const Sum* sums) {
  const auto byRow = [&](T value, const Elements& factors, int64_t row) {
    return factors.data != 0 ? value * load<T>(memberOf(factors, member), row) : value;
  };
  const T beta = valueOf<T>(given.beta);
  const Elements auxiliary = memberOf(given.auxiliary, member);
  uint32_t mask = 0;
#pragma unroll 1
  for (int64_t row = top; row < min(top + kOwnRows, given.rows); ++row) {
    T value =
        byRow(valueOf<T>(given.alpha) * static_cast<T>(sums[row - top]), given.rowAlphas, row);
    if (!isZero(beta)) {
      value = value +
              byRow(beta * load<T>(memberOf(given.c, member), row, column), given.rowBetas, row);
    }
    if (given.bias.data != 0) {
      value = value + load<T>(memberOf(given.bias, member), row);
    }
    if constexpr (std::is_floating_point_v<T>) {
      if (given.activation != Activation::None) {
        value = activate(given, auxiliary, row, column, value, mask);
      }
    }
    store(memberOf(given.d, member), row, column, value);
  }
  if (given.activation == Activation::Relu && auxiliary.data != 0) {
    storedAt<uint8_t>(auxiliary.data, indexOf(auxiliary, top / 8, column)) = mask;
  }
}

/// `given.b` is transposed. Sums have their own type where the elements are bytes.
template <typename T, typename Sum = T>
ANYWARP_LANES void product(const ProductParameters& given) {
  __shared__ Panel<Sum, kTileRows> a;
  __shared__ Panel<Sum, kTileColumns> b;
  const unsigned down = (given.rows + kTileRows - 1) / kTileRows;
  const int64_t top = int64_t{blockIdx.x % down} * kTileRows;
  const int64_t left = int64_t{blockIdx.x / down} * kTileColumns;
  const int ownRow = threadIdx.x % (kTileRows / kOwnRows) * kOwnRows;
  const int ownColumn = threadIdx.x / (kTileRows / kOwnRows) * kOwnColumns;
  const bool owns = top + ownRow < given.rows && left + ownColumn < given.columns;
  const int64_t depth = isZero(valueOf<T>(given.alpha)) ? 0 : given.depth;

  for (int64_t member = blockIdx.y; member < given.count; member += gridDim.y) {
    Sum sums[kOwnColumns][kOwnRows]{};
    for (int64_t first = 0; first < depth; first += a.kDepth) {
      __syncthreads();
      a.fetch(memberOf(given.a, member), top, given.rows, first, depth);
      b.fetch(memberOf(given.b, member), left, given.columns, first, depth);
      __syncthreads();
#pragma unroll 2
      for (int inner = 0; owns && inner < a.kDepth; ++inner) {
#pragma unroll
        for (int own = 0; own < kOwnColumns * kOwnRows; ++own) {
          Sum& sum = sums[own / kOwnRows][own % kOwnRows];
          sum =
              sum + a.at(ownRow + own % kOwnRows, inner) * b.at(ownColumn + own / kOwnRows, inner);
        }
      }
    }
    // The sums stay in registers only while no loop indexes them.
    Sum spilled[kOwnColumns][kOwnRows];
    memcpy(spilled, sums, sizeof sums);
#pragma unroll 1
    for (int column = 0; owns && column < kOwnColumns; ++column) {
      if (left + ownColumn + column < given.columns) {
        finishColumn<T>(given, member, top + ownRow, left + ownColumn + column, spilled[column]);
      }
    }
  }
}

}  // namespace

ANYWARP_KERNELS(product, ProductParameters, kBlockThreads)
ANYWARP_KERNEL(anywarp_product_of_bytes_s, ProductParameters, kBlockThreads, product<float, int>)
ANYWARP_KERNEL(anywarp_product_of_bytes_i, ProductParameters, kBlockThreads, product<int64_t, int>)

}  // namespace anywarp::math
