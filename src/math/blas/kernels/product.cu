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
  static constexpr unsigned kPlaces = kLines * kDepth;

  struct Place {
    /// Neighbouring threads have neighbouring indices, and so read neighbours.
    ANYWARP_LANES Place(const ProductMatrix& from, unsigned index) {
      line = from.liesDownwards() ? index % kLines : index / kDepth;
      inner = from.liesDownwards() ? index / kLines : index % kDepth;
    }

    int line;
    int inner;
  };

  ANYWARP_LANES T& at(int line, int inner) {
    return reinterpret_cast<T*>(room_)[inner * kPitch + line];
  }

 private:
  static constexpr int kPitch = kLines + 4;  // spreads a transposing store over the banks

  alignas(16) unsigned char room_[kDepth * kPitch * sizeof(T)];
};

/// The lines of a factor that a tile needs, each of `depth` elements.
struct Strip {
  ProductMatrix matrix;
  int64_t lines;
  int64_t depth;
};

/// Takes any type, and is little code. It waits for each element as it fills the panel.
template <typename T, int kLines>
class SimpleReader {
 public:
  ANYWARP_LANES void anticipate(const Strip& /*strip*/, int64_t /*first*/) const {}

  ANYWARP_LANES void fill(Panel<T, kLines>& panel, const Strip& strip, int64_t first) const {
    const ProductMatrix from = strip.matrix.from(0, first);
#pragma unroll 1
    for (unsigned index = threadIdx.x; index < Panel<T, kLines>::kPlaces; index += kBlockThreads) {
      const auto [line, inner] = typename Panel<T, kLines>::Place(from, index);
      Elements place;
      const bool inside =
          line < strip.lines && inner < strip.depth - first && from.find(line, inner, place);
      panel.at(line, inner) = inside ? load<T>(place, 0) : T{};
    }
  }
};

/// For elements that are T. It loads a panel into registers while the last is multiplied, so
/// nothing may look at them before fill(). Lines beyond the matrix repeat the last.
template <typename T, int kLines>
class EarlyReader {
 public:
  ANYWARP_LANES void anticipate(const Strip& strip, int64_t first) {
    const ProductMatrix from = strip.matrix.from(0, first);
    const int lastLine = min(strip.lines, int64_t{kLines}) - 1;
    const int lastInner = min(strip.depth - first, int64_t{Panel<T, kLines>::kDepth}) - 1;
#pragma unroll
    for (int own = 0; own < kOwnPlaces; ++own) {
      const auto [line, inner] = Place(from, own * kBlockThreads + threadIdx.x);
      Elements place;
      const bool isStored = from.find(min(line, lastLine), min(inner, lastInner), place);
      values_[own] = storedAt<T>(place.data, isStored ? place.start : from.elements.start);
      counts_[own] = isStored && inner <= lastInner;
    }
  }

  ANYWARP_LANES void fill(Panel<T, kLines>& panel, const Strip& strip, int64_t /*first*/) const {
#pragma unroll
    for (int own = 0; own < kOwnPlaces; ++own) {
      const auto [line, inner] = Place(strip.matrix, own * kBlockThreads + threadIdx.x);
      panel.at(line, inner) =
          counts_[own] ? conjugateWhen(strip.matrix.elements.conjugated, values_[own]) : T{};
    }
  }

 private:
  using Place = Panel<T, kLines>::Place;
  static constexpr int kOwnPlaces = Panel<T, kLines>::kPlaces / kBlockThreads;

  T values_[kOwnPlaces]{};
  bool counts_[kOwnPlaces]{};
};

template <typename T>
ANYWARP_LANES void addProduct(T& sum, T a, T b) {
  if constexpr (kIsComplex<T>) {  // in this order it is four multiply-adds
    sum = {sum.real + a.real * b.real - a.imaginary * b.imaginary,
           sum.imaginary + a.real * b.imaginary + a.imaginary * b.real};
  } else {
    sum += a * b;
  }
}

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
template <typename T, typename Sum = T, template <typename, int> class Reader = SimpleReader>
ANYWARP_LANES void product(const ProductParameters& given) {
  __shared__ Panel<Sum, kTileRows> a;
  __shared__ Panel<Sum, kTileColumns> b;
  constexpr int kDepth = Panel<Sum, kTileRows>::kDepth;
  constexpr int kTurnsAtOnce = kIsComplex<T> ? 1 : 2;  // as the registers allow
  const ProductTile<kTileRows, kTileColumns> tile(given);
  const int ownRow = threadIdx.x % (kTileRows / kOwnRows) * kOwnRows;
  const int ownColumn = threadIdx.x / (kTileRows / kOwnRows) * kOwnColumns;
  const bool owns = tile.top + ownRow < given.rows && tile.left + ownColumn < given.columns;
  const int64_t depth = isZero(valueOf<T>(given.alpha)) ? 0 : tile.depth;

  for (int64_t member = blockIdx.y; tile.isWanted && member < given.count; member += gridDim.y) {
    Sum sums[kOwnColumns][kOwnRows]{};
    const auto rows = [&] {
      return Strip{tile.rowsOf(given, member), given.rows - tile.top, depth};
    };
    const auto columns = [&] {
      return Strip{tile.columnsOf(given, member), given.columns - tile.left, depth};
    };
    Reader<Sum, kTileRows> ofA;
    Reader<Sum, kTileColumns> ofB;
    const auto anticipate = [&](int64_t first) {
      if (first < depth) {
        ofA.anticipate(rows(), first);
        ofB.anticipate(columns(), first);
      }
    };
    anticipate(0);
    for (int64_t first = 0; first < depth; first += kDepth) {
      __syncthreads();
      ofA.fill(a, rows(), first);
      ofB.fill(b, columns(), first);
      __syncthreads();
      anticipate(first + kDepth);
#pragma unroll kTurnsAtOnce
      for (int inner = 0; owns && inner < kDepth; ++inner) {
#pragma unroll
        for (int own = 0; own < kOwnColumns * kOwnRows; ++own) {
          Sum& sum = sums[own / kOwnRows][own % kOwnRows];
          addProduct(sum, a.at(ownRow + own % kOwnRows, inner),
                     b.at(ownColumn + own / kOwnRows, inner));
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

/// With neither factor gathered or both, no branch stands between the loads of a panel.
template <typename T>
ANYWARP_LANES void largeProduct(ProductParameters given) {
  given.gathers = {};
  product<T, T, EarlyReader>(given);
}

template <typename T>
ANYWARP_LANES void largeGatheredProduct(ProductParameters given) {
  given.gathers.a.isCertain = given.gathers.b.isCertain = true;
  product<T, T, EarlyReader>(given);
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
ANYWARP_KERNELS(largeProduct, ProductParameters, kBlockThreads)
ANYWARP_REAL_KERNELS(largeGatheredProduct, ProductParameters, kBlockThreads)
ANYWARP_KERNELS(sumOfPieces, ProductParameters, kBlockThreads)

}  // namespace anywarp::math
