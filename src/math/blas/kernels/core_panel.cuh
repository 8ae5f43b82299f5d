// A factor's way from memory to the matrix cores. A line is a row of A or a column of B. In shared
// memory each line's elements lie side by side, so that all types look alike: as bytes.
#pragma once

#include "math/blas/kernels/product.cuh"

namespace anywarp::math {

inline constexpr int kCoreThreads = CoreProduct::kThreads;
/// Of a line: what one load takes, what one mma takes, and what a panel holds.
inline constexpr int kChunkBytes = CoreProduct::kChunkBytes;
inline constexpr int kSliceBytes = 32;
inline constexpr int kPanelBytes = 64;
/// With it, eight lines' chunks lie in different banks.
inline constexpr int kLineBytes = kPanelBytes + kChunkBytes;

/// Those of a real number, or of a part of a complex one once it is widened.
ANYWARP_LANES int factorBytes() { return ANYWARP_CHOSEN(int, factorBytes); }

ANYWARP_LANES uint32_t roundedAsChosen(uint32_t word) {
  uint32_t rounded;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(__uint_as_float(word)));
  return ANYWARP_CHOSEN(bool, roundsToTf32) ? rounded : word;
}

/// Takes a whole panel at a time into registers, in chunks, while the last is multiplied. Lines
/// beyond the matrix repeat others, and their sums are never stored.
template <int kLines>
class ChunkReader {
 public:
  /// `from` has the lines as rows, and starts at the first of this panel.
  ANYWARP_LANES ChunkReader(const Elements& from, int lines, bool alongLines)
      : next_(from.data + from.start * factorBytes()),
        pitch_((alongLines ? from.rowStep : from.columnStep) * factorBytes()),
        lines_(lines),
        alongLines_(alongLines) {}

  ANYWARP_LANES bool isAligned() const { return next_ % kChunkBytes == 0; }

  ANYWARP_LANES void read() {
    if (alongLines_) {
#pragma unroll
      for (int own = 0; own < kLines / kLinesInARound; ++own) {
        chunks_[own] = chunkAt(min(ownLine(own), lines_ - 1) * pitch_ + ownByte());
      }
      next_ += kPanelBytes;
      return;
    }
    const int lastStart = (lines_ - 1) * factorBytes() / kChunkBytes * kChunkBytes;
#pragma unroll
    for (int own = 0; own < kStacks * kStackChunks; ++own) {
      const Stack stack(own / kStackChunks);
      chunks_[own] = chunkAt((stack.inner + own % kStackChunks) * pitch_ +
                             min(stack.line * factorBytes(), lastStart));
    }
    next_ += kPanelBytes / factorBytes() * uint64_t{pitch_};
  }

  ANYWARP_LANES void write(unsigned char* panel) const {
    if (alongLines_) {
#pragma unroll
      for (int own = 0; own < kLines / kLinesInARound; ++own) {
        *reinterpret_cast<uint4*>(panel + ownLine(own) * kLineBytes + ownByte()) =
            rounded(chunks_[own]);
      }
      return;
    }
#pragma unroll
    for (int own = 0; own < kStacks; ++own) {
      const Stack stack(own);
      uint4 rows[kStackChunks];
#pragma unroll
      for (int row = 0; row < kStackChunks; ++row) {
        rows[row] = rounded(chunks_[own * kStackChunks + row]);
      }
      uint32_t words[kStackChunks][4];
      memcpy(words, rows, sizeof words);
      writeTransposed(words, panel + stack.line * kLineBytes + stack.inner * factorBytes());
    }
  }

 private:
  static constexpr int kChunksOfLine = kPanelBytes / kChunkBytes;
  static constexpr int kLinesInARound = kCoreThreads / kChunksOfLine;
  static constexpr int kStackChunks = 4;
  static constexpr int kStacks = (kLines + kCoreThreads - 1) / kCoreThreads;

  /// Where chunks lie across the lines, a thread transposes four that follow each other along them.
  /// A panel has as many such stacks as lines, and threads beyond those repeat some.
  struct Stack {
    ANYWARP_LANES explicit Stack(int own) {
      const unsigned number = (own * kCoreThreads + threadIdx.x) % kLines;
      const unsigned elements = kChunkBytes / factorBytes();
      inner = number % elements * kStackChunks;
      line = number / elements * elements;
    }

    int inner;
    int line;
  };

  static ANYWARP_LANES int ownLine(int own) {
    return own * kLinesInARound + threadIdx.x / kChunksOfLine;
  }
  static ANYWARP_LANES int ownByte() { return threadIdx.x % kChunksOfLine * kChunkBytes; }

  ANYWARP_LANES uint4 chunkAt(uint32_t offset) const {
    const auto* place = reinterpret_cast<const uint4*>(next_ + offset);
    __builtin_assume(__isGlobal(place));
    return *place;
  }

  static ANYWARP_LANES uint4 rounded(uint4 chunk) {
    return {roundedAsChosen(chunk.x), roundedAsChosen(chunk.y), roundedAsChosen(chunk.z),
            roundedAsChosen(chunk.w)};
  }

  static ANYWARP_LANES void writeTransposed(const uint32_t (&words)[kStackChunks][4],
                                            unsigned char* first) {
    const auto put = [&](int line, auto value, int place = 0) {
      reinterpret_cast<decltype(value)*>(first + line * kLineBytes)[place] = value;
    };
#pragma unroll
    for (int word = 0; word < 4; ++word) {
      const auto pairs = [&](uint32_t selector) {
        return uint2{__byte_perm(words[0][word], words[1][word], selector),
                     __byte_perm(words[2][word], words[3][word], selector)};
      };
      if (factorBytes() == 1) {
#pragma unroll
        for (int half = 0; half < 2; ++half) {
          const uint2 mixed = pairs(half == 0 ? 0x5140 : 0x7362);
          put(4 * word + 2 * half, __byte_perm(mixed.x, mixed.y, 0x5410));
          put(4 * word + 2 * half + 1, __byte_perm(mixed.x, mixed.y, 0x7632));
        }
      } else if (factorBytes() == 2) {
        put(2 * word, pairs(0x5410));
        put(2 * word + 1, pairs(0x7632));
      } else if (factorBytes() == 4) {
        put(word, uint4{words[0][word], words[1][word], words[2][word], words[3][word]});
      } else {
        const int low = word / 2 * 2;
        const int row = word % 2 * 2;
        put(word / 2,
            uint4{words[row][low], words[row][low + 1], words[row + 1][low],
                  words[row + 1][low + 1]},
            word % 2);
      }
    }
  }

  uint64_t next_;
  uint32_t pitch_;
  int lines_;
  bool alongLines_;
  uint4 chunks_[kStacks * kStackChunks];
};

/// Calls `visit(line, inner)` for each place in a panel. Neighbouring threads get neighbours.
template <typename Visit>
ANYWARP_LANES void forEachPlace(unsigned lines, unsigned depth, bool downwards,
                                const Visit& visit) {
#pragma unroll 1
  for (unsigned index = threadIdx.x; index < lines * depth; index += kCoreThreads) {
    visit(downwards ? index % lines : index / depth, downwards ? index / lines : index % depth);
  }
}

/// Fills a panel an element at a time, from any matrix of `lines` by `depth`, and with zeros.
template <int kLines>
ANYWARP_LANES void fillWithReals(unsigned char* panel, const ProductMatrix& from, int lines,
                                 int depth) {
  forEachPlace(kLines, kPanelBytes / factorBytes(), from.liesDownwards(), [&](int line, int inner) {
    Elements place;
    const bool inside = line < lines && inner < depth && from.find(line, inner, place);
    const auto copy = [&]<typename Bits>(Bits bits) {
      if (inside) {
        bits = storedAt<Bits>(place.data, place.start);
      }
      if constexpr (sizeof bits == 4) {
        bits = roundedAsChosen(bits);
      }
      reinterpret_cast<Bits*>(panel + line * kLineBytes)[inner] = bits;
    };
    factorBytes() == 1   ? copy(uint8_t{})
    : factorBytes() == 2 ? copy(uint16_t{})
    : factorBytes() == 4 ? copy(uint32_t{})
                         : copy(uint64_t{});
  });
}

/// A complex product is a real one with twice the rows and twice the depth: x + iy becomes the rows
/// (x, -y) and (y, x) in A, which has `kLinesOfElement` of 2, and the column (x, y) in B.
template <typename R, int kLines, int kLinesOfElement>
ANYWARP_LANES void fillWithParts(unsigned char* panel, const Elements& from, int lines, int depth) {
  using T = Complex<R>;
  forEachPlace(
      kLines / kLinesOfElement, kPanelBytes / sizeof(T), from.rowStep == 1,
      [&](int line, int inner) {
        const T value = line < lines && inner < depth ? load<T>(from, line, inner) : T{};
        const auto at = [&](int own) -> T& {
          return reinterpret_cast<T*>(panel + (line * kLinesOfElement + own) * kLineBytes)[inner];
        };
        at(0) = conjugateWhen(kLinesOfElement == 2, value);
        if (kLinesOfElement == 2) {
          at(1) = {value.imaginary, value.real};
        }
      });
}

}  // namespace anywarp::math
