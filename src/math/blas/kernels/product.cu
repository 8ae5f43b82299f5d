// Products by plain multiply-adds, for types that a device has no matrix cores for. A block
// multiplies panels in shared memory, which is where elements are widened. Each thread has eight
// rows of the tile, so that it owns a byte of ReLU's mask.
#include "math/blas/kernels/product.cuh"

namespace anywarp::math {
namespace {

constexpr int kTileRows = ProductParameters::kTileRows;
constexpr int kTileColumns = ProductParameters::kTileColumns;
constexpr int kOwnRows = 8;
constexpr int kOwnColumns = kTileRows * kTileColumns / kBlockThreads / kOwnRows;

template <typename T, int kLines>
class Panel {
 public:
  static constexpr int kDepth = sizeof(T) > 4 ? 8 : 16;

  /// Takes the start of a matrix of `lines` by `depth`. Neighbours read neighbours.
  ANYWARP_LANES void fetch(const ProductMatrix& from, int64_t lines, int64_t depth) {
    const bool downwards = from.liesDownwards();
#pragma unroll 1
    for (unsigned index = threadIdx.x; index < kLines * kDepth; index += kBlockThreads) {
      const int row = downwards ? index % kLines : index / kDepth;
      const int column = downwards ? index / kLines : index % kDepth;
      Elements place;
      const bool inside = row < lines && column < depth && from.find(row, column, place);
      at(row, column) = inside ? load<T>(place, 0) : T{};
    }
  }

  ANYWARP_LANES T& at(int line, int inner) {
    return reinterpret_cast<T*>(room_)[inner * kPitch + line];
  }

 private:
  static constexpr int kPitch = kLines + 4;  // spreads a transposing store over the banks

  alignas(16) unsigned char room_[kDepth * kPitch * sizeof(T)];
};

template <typename T, typename Sum>
ANYWARP_LANES void finishColumn(const ProductEpilogue<T>& epilogue, int64_t top, int64_t column,
                                const Sum* sums) {
  uint32_t mask = 0;
#pragma unroll 1
  for (int row = 0; row < kOwnRows; ++row) {
    mask |= (epilogue.finish(top + row, column, static_cast<T>(sums[row])) ? 1 : 0) << row;
  }
  if (epilogue.hasMask()) {
    epilogue.storeMask(top, column, mask);
  }
}

/// Sums have their own type where the elements are bytes.
template <typename T, typename Sum = T>
ANYWARP_LANES void product(const ProductParameters& given) {
  __shared__ Panel<Sum, kTileRows> a;
  __shared__ Panel<Sum, kTileColumns> b;
  const ProductTile<kTileRows, kTileColumns> tile(given);
  const int ownRow = threadIdx.x % (kTileRows / kOwnRows) * kOwnRows;
  const int ownColumn = threadIdx.x / (kTileRows / kOwnRows) * kOwnColumns;
  const bool owns = tile.top + ownRow < given.rows && tile.left + ownColumn < given.columns;
  const int64_t depth = isZero(valueOf<T>(given.alpha)) ? 0 : tile.depth;

  for (int64_t member = blockIdx.y; tile.isWanted && member < given.count; member += gridDim.y) {
    Sum sums[kOwnColumns][kOwnRows]{};
    for (int64_t first = 0; first < depth; first += a.kDepth) {
      __syncthreads();
      a.fetch(tile.rowsOf(given, member).from(0, first), given.rows - tile.top, depth - first);
      b.fetch(tile.columnsOf(given, member).from(0, first), given.columns - tile.left,
              depth - first);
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
    const ProductEpilogue<T> epilogue(given, member, tile.piece);
#pragma unroll 1
    for (int column = 0; owns && column < kOwnColumns; ++column) {
      finishColumn(epilogue, tile.top + ownRow, tile.left + ownColumn + column, spilled[column]);
    }
  }
}

/// `given.a` has the sums of the pieces of a long product, side by side.
template <typename T>
ANYWARP_LANES void sumOfPieces(const ProductParameters& given) {
  const Shape shape{given.rows, given.columns, given.count};
  forEachElement(shape, [&](int64_t member, int64_t row, int64_t column) {
    const Typed<T> pieces(given.a, member);
    T sum{};
    for (int64_t piece = 0; piece < given.pieces.count; ++piece) {
      sum = sum + pieces(row, column + piece * given.columns);
    }
    ProductEpilogue<T>(given, member, 0).finish(row, column, sum);
  });
}

}  // namespace

ANYWARP_KERNELS(product, ProductParameters, kBlockThreads)
ANYWARP_KERNEL(anywarp_product_of_bytes_s, ProductParameters, kBlockThreads, product<float, int>)
ANYWARP_KERNEL(anywarp_product_of_bytes_i, ProductParameters, kBlockThreads, product<int64_t, int>)
ANYWARP_KERNELS(sumOfPieces, ProductParameters, kBlockThreads)

}  // namespace anywarp::math
