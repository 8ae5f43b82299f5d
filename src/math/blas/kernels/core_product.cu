// Products on the matrix cores. A block is two warps down and two across. What mma multiplies, and
// the form of the operands, are chosen at the launch: see KernelEntry::choose().
#include "math/blas/kernels/core_panel.cuh"
#include "math/blas/kernels/product.cuh"

namespace anywarp::math {
namespace {

constexpr int kWarpSize = 32;
/// Of the sums that one pair of mma adds to.
constexpr int kSide = 16;

/// A slice of 16 lines. The registers are its upper and lower lines, and then its second half.
template <typename Word>
struct Fragment;

template <>
struct Fragment<uint32_t> {
  ANYWARP_LANES explicit Fragment(const unsigned char* slice) {
    const unsigned lane = threadIdx.x % kWarpSize;
    const auto address = static_cast<uint32_t>(__cvta_generic_to_shared(slice));
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address + lane % kSide * kLineBytes + lane / kSide * kChunkBytes)
                 : "memory");
  }

  ANYWARP_LANES void addProduct(const Fragment& b, int half, uint32_t (&sums)[4]) const {
    asm volatile(
        "mma.sync.aligned.<product> {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
        : "+r"(sums[0]), "+r"(sums[1]), "+r"(sums[2]), "+r"(sums[3])
        : "r"(words[0]), "r"(words[1]), "r"(words[2]), "r"(words[3]), "r"(b.words[half]),
          "r"(b.words[half + 2]));
  }

  uint32_t words[4];
};

template <>
struct Fragment<double> {
  ANYWARP_LANES explicit Fragment(const unsigned char* slice) {
    const unsigned lane = threadIdx.x % kWarpSize;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      words[half] =
          reinterpret_cast<const double*>(slice + (half * 8 + lane / 4) * kLineBytes)[lane % 4];
    }
  }

  ANYWARP_LANES void addProduct(const Fragment& b, int half, double (&sums)[4]) const {
    asm volatile("mma.sync.aligned.<product> {%0, %1, %2, %3}, {%4, %5}, {%6}, {%0, %1, %2, %3};"
                 : "+d"(sums[0]), "+d"(sums[1]), "+d"(sums[2]), "+d"(sums[3])
                 : "d"(words[0]), "d"(words[1]), "d"(b.words[half]));
  }

  double words[2];
};

/// A warp's sums. A Word is a double, or the bits of a float or an integer.
template <typename Word, int kRows, int kColumns>
class Sums {
 public:
  /// Of the columns that they leave through.
  static constexpr int kPitch = kRows + 4;
  static constexpr int kStageBytes = kSide * kPitch * sizeof(Word);

  ANYWARP_LANES void addSlice(const unsigned char* rows, const unsigned char* columns) {
    addSlice(rows, columns, std::make_integer_sequence<int, kColumns / kSide>());
  }

  /// Writes 16 columns. The sums stay in registers only while no loop indexes them.
  ANYWARP_LANES void stage(int strip, Word* columns) const {
    const unsigned lane = threadIdx.x % kWarpSize;
    Word* const own = columns + lane % 4 * 2 * kPitch + lane / 4;
#pragma unroll
    for (int across = 0; across < kColumns / kSide; ++across) {
      if (across == strip) {
#pragma unroll
        for (int index = 0; index < kRows / kSide * 8; ++index) {
          const int down = index / 8;
          const int half = index / 4 % 2;
          const int word = index % 4;
          own[(half * 8 + word % 2) * kPitch + down * kSide + word / 2 * 8] =
              sums_[down][across][half][word];
        }
      }
    }
  }

 private:
  template <int... kAcross>
  ANYWARP_LANES void addSlice(const unsigned char* rows, const unsigned char* columns,
                              std::integer_sequence<int, kAcross...> /*strips*/) {
    const Fragment<Word> b[]{Fragment<Word>(columns + kAcross * kSide * kLineBytes)...};
#pragma unroll
    for (int down = 0; down < kRows / kSide; ++down) {
      const Fragment<Word> a(rows + down * kSide * kLineBytes);
#pragma unroll
      for (int index = 0; index < 2 * kColumns / kSide; ++index) {
        a.addProduct(b[index / 2], index % 2, sums_[down][index / 2][index % 2]);
      }
    }
  }

  Word sums_[kRows / kSide][kColumns / kSide][2][4]{};
};

ANYWARP_LANES ProductParameters asChosen(ProductParameters given) {
  given.a.type = given.b.type = ANYWARP_CHOSEN(Type, factorType);
  given.c.type = ANYWARP_CHOSEN(Type, addendType);
  given.d.type = ANYWARP_CHOSEN(Type, resultType);
  if (!ANYWARP_CHOSEN(bool, gathers)) {
    given.gathers = {};
  }
  given.gathers.a.isCertain = given.gathers.b.isCertain = ANYWARP_CHOSEN(bool, gathersBoth);
  if (!ANYWARP_CHOSEN(bool, hasEpilogue)) {
    given.rowAlphas.data = given.rowBetas.data = given.bias.data = 0;
    given.activation = EpilogueActivation::None;
  }
  return given;
}

template <typename Word, int kWarpRows, int kWarpColumns>
class Block {
 public:
  ANYWARP_LANES explicit Block(const ProductParameters& given)
      : given_(given), tile_(given, partsOfElement()) {}

  ANYWARP_LANES void run() const {
    for (int64_t member = blockIdx.y; tile_.isWanted && member < given_.count;
         member += gridDim.y) {
      WarpSums sums;
      multiply(member, sums);
#pragma unroll 1
      for (int strip = 0; strip < kWarpColumns / kSide; ++strip) {
        __syncthreads();
        sums.stage(strip, stage());
        __syncthreads();
        withArithmetic([&]<typename T, typename Sum>(T, Sum) { finish<T, Sum>(member, strip); });
      }
    }
  }

 private:
  using R = std::conditional_t<sizeof(Word) == 8, double, float>;
  using WarpSums = Sums<Word, kWarpRows, kWarpColumns>;
  static constexpr int kRows = 2 * kWarpRows;
  static constexpr int kColumns = 2 * kWarpColumns;

  /// Calls with zeros of the epilogue's type and of a sum's.
  template <typename Visit>
  static ANYWARP_LANES void withArithmetic(const Visit& visit) {
    if (partsOfElement() == 2) {
      visit(Complex<R>{}, Complex<R>{});
    } else if (sizeof(Word) == 8 || ANYWARP_CHOSEN(Type, factorType) != Type::I8) {
      visit(R{}, R{});
    } else if (ANYWARP_CHOSEN(Type, resultType) == Type::I32) {
      visit(int64_t{}, int{});
    } else {
      visit(R{}, int{});
    }
  }

  /// The panels and the stages take turns in it.
  static ANYWARP_LANES unsigned char* room() {
    constexpr int kPanels = (kRows + kColumns) * kLineBytes;
    constexpr int kStages = kCoreThreads / kWarpSize * WarpSums::kStageBytes;
    __shared__ alignas(16) unsigned char bytes[kPanels > kStages ? kPanels : kStages];
    return bytes;
  }
  static ANYWARP_LANES unsigned char* panelOfA() { return room(); }
  static ANYWARP_LANES unsigned char* panelOfB() { return room() + kRows * kLineBytes; }
  static ANYWARP_LANES int warp() { return threadIdx.x / kWarpSize; }
  static ANYWARP_LANES int warpRow() { return warp() % 2 * kWarpRows; }
  static ANYWARP_LANES int warpColumn() { return warp() / 2 * kWarpColumns; }
  static ANYWARP_LANES Word* stage() {
    return reinterpret_cast<Word*>(room() + warp() * WarpSums::kStageBytes);
  }

  static ANYWARP_LANES void addSlice(WarpSums& sums, int byte) {
    sums.addSlice(panelOfA() + warpRow() * kLineBytes + byte,
                  panelOfB() + warpColumn() * kLineBytes + byte);
  }

  static ANYWARP_LANES void addSlices(WarpSums& sums, int bytes) {
#pragma unroll 1
    for (int byte = 0; byte < bytes; byte += kSliceBytes) {
      addSlice(sums, byte);
    }
  }

  struct Lines {
    ProductMatrix matrix;
    int count;
  };

  ANYWARP_LANES void multiply(int64_t member, WarpSums& sums) const {
    bool vanishes = false;
    withArithmetic([&]<typename T>(T, auto) { vanishes = isZero(valueOf<T>(given_.alpha)); });
    if (vanishes || tile_.depth == 0) {
      return;
    }
    const int depth = tile_.depth;
    const auto upTo = [](int64_t count, int64_t most) {
      return static_cast<int>(min(count, most));
    };
    const Lines a{tile_.rowsOf(given_, member),
                  upTo(given_.rows - tile_.top, kRows / partsOfElement())};
    const Lines b{tile_.columnsOf(given_, member), upTo(given_.columns - tile_.left, kColumns)};
    const int done = ANYWARP_CHOSEN(bool, readsChunks) ? addChunks(a, b, depth, sums) : 0;
    addElements(a, b, done, depth, sums);
  }

  /// Returns how much of the depth it has covered.
  static ANYWARP_LANES int addChunks(const Lines& a, const Lines& b, int depth, WarpSums& sums) {
    ChunkReader<kRows, true> rows(a.matrix.elements, a.count);
    ChunkReader<kColumns, false> columns(b.matrix.elements, b.count);
    const int panelDepth = kPanelBytes / elementBytes();
    const int panels = min(rows.reach(depth), columns.reach(depth)) / panelDepth;
    if (panels == 0) {
      return 0;
    }
    const auto read = [&] {
      rows.read();
      columns.read();
    };
    const auto write = [&] {
      __syncthreads();
      rows.write(panelOfA());
      columns.write(panelOfB());
      __syncthreads();
    };
    read();
#pragma unroll 1
    for (int left = panels - 1; left != 0; --left) {
      write();
      read();
      addSlice(sums, 0);
      addSlice(sums, kSliceBytes);
    }
    write();
    addSlices(sums, kPanelBytes);
    return panels * panelDepth;
  }

  static ANYWARP_LANES void addElements(const Lines& a, const Lines& b, int first, int depth,
                                        WarpSums& sums) {
    const bool hasSums = warpRow() < a.count * partsOfElement() && warpColumn() < b.count;
#pragma unroll 1
    for (int left = depth - first; left > 0; left -= kPanelBytes / elementBytes()) {
      __syncthreads();
      if (partsOfElement() == 2) {
        fillWithParts<R, kRows, 2>(panelOfA(), a.matrix.from(0, depth - left).elements, a.count,
                                   left);
        fillWithParts<R, kColumns, 1>(panelOfB(), b.matrix.from(0, depth - left).elements, b.count,
                                      left);
      } else {
        fillWithReals<Word, kRows>(panelOfA(), a.matrix.from(0, depth - left), a.count, left);
        fillWithReals<Word, kColumns>(panelOfB(), b.matrix.from(0, depth - left), b.count, left);
      }
      __syncthreads();
      addSlices(sums, hasSums ? min(left, kPanelBytes / elementBytes()) * elementBytes() : 0);
    }
  }

  /// The warp's lanes go down each staged column.
  template <typename T, typename Sum>
  ANYWARP_LANES void finish(int64_t member, int strip) const {
    constexpr int kWords = kIsComplex<Sum> ? 2 : 1;
    constexpr int kHeight = kWarpRows / kWords;
    const ProductEpilogue<T> epilogue(given_, member, tile_.piece);
    const unsigned lane = threadIdx.x % kWarpSize;
    const int64_t top = tile_.top + warpRow() / kWords;
    const int64_t left = tile_.left + warpColumn() + strip * kSide;
    const int width = top < given_.rows ? min(given_.columns - left, int64_t{kSide}) : 0;
    const auto sumsOf = [](int column) {
      return reinterpret_cast<const Sum*>(stage() + column * WarpSums::kPitch);
    };
    if constexpr (std::is_floating_point_v<Sum>) {
      if (epilogue.isPlain(top, top + kHeight, left, left + width)) {
#pragma unroll 1
        for (int column = 0; column < width; ++column) {
          epilogue.template finishPlainly<kHeight / kWarpSize, kWarpSize>(top + lane, left + column,
                                                                          sumsOf(column) + lane);
        }
        return;
      }
    }
#pragma unroll 1
    for (int first = 0; first < width * kHeight; first += kWarpSize) {
      const unsigned row = (first + lane) % kHeight;
      const unsigned column = (first + lane) / kHeight;
      const Sum sum = sumsOf(column)[row];
      const bool isPositive = epilogue.finish(top + row, left + column, static_cast<T>(sum));
      if (epilogue.hasMask()) {
        const uint32_t bits = __ballot_sync(~0U, isPositive);
        if (lane % 8 == 0) {
          epilogue.storeMask(top + row, left + column, bits >> lane);
        }
      }
    }
  }

  const ProductParameters& given_;
  ProductTile<kRows, kColumns> tile_;
};

template <typename Word, int kWarpRows, int kWarpColumns>
ANYWARP_LANES void productOnCores(const ProductParameters& given) {
  const ProductParameters chosen = asChosen(given);
  Block<Word, kWarpRows, kWarpColumns>(chosen).run();
}

}  // namespace

#define ANYWARP_PRODUCT_ON_CORES(rows, columns, letter, Word)                                    \
  ANYWARP_KERNEL(anywarp_product_##rows##x##columns##_##letter, ProductParameters, kCoreThreads, \
                 productOnCores<Word, (rows) / 2, (columns) / 2>)

ANYWARP_PRODUCT_ON_CORES(64, 64, s, uint32_t)
ANYWARP_PRODUCT_ON_CORES(128, 64, s, uint32_t)
ANYWARP_PRODUCT_ON_CORES(128, 128, s, uint32_t)
ANYWARP_PRODUCT_ON_CORES(256, 128, s, uint32_t)
ANYWARP_PRODUCT_ON_CORES(64, 64, d, double)
ANYWARP_PRODUCT_ON_CORES(128, 64, d, double)
ANYWARP_PRODUCT_ON_CORES(128, 128, d, double)

}  // namespace anywarp::math
