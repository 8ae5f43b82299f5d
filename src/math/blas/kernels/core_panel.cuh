// A factor's way from memory to the matrix cores. A line is a row of A or a column of B. In shared
// memory each line's elements lie side by side, so that all types look alike: as bytes.
//
// A complex product is a real one with twice the rows and twice the depth: x + iy becomes the rows
// (x, -y) and (y, x) in A, and the column (x, y) in B.
#pragma once

#include <array>

#include "math/blas/kernels/product.cuh"

namespace anywarp::math {

inline constexpr int kCoreThreads = CoreProduct::kThreads;
/// Of a line: what one load takes, what one mma takes, and what a panel holds.
inline constexpr int kChunkBytes = CoreProduct::kChunkBytes;
inline constexpr int kSliceBytes = 32;
inline constexpr int kPanelBytes = CoreProduct::kPanelBytes;
/// With it, eight lines' chunks lie in different banks.
inline constexpr int kLineBytes = kPanelBytes + kChunkBytes;

/// Those of a real number, or of a part of a complex one once it is widened.
ANYWARP_LANES int factorBytes() { return ANYWARP_CHOSEN(int, factorBytes); }

ANYWARP_LANES int partsOfElement() { return ANYWARP_CHOSEN(int, partsOfElement); }
ANYWARP_LANES int elementBytes() { return factorBytes() * partsOfElement(); }

/// A card may run each thread twice (see docs/ptx.md), and then both help to fill a panel.
ANYWARP_LANES unsigned workers() {
  unsigned mirrors;
  asm("mov.u32 %0, %%nmirrorid;" : "=r"(mirrors));
  return mirrors * kCoreThreads;
}

ANYWARP_LANES unsigned worker() {
  unsigned mirror;
  asm("mov.u32 %0, %%mirrorid;" : "=r"(mirror));
  return mirror * kCoreThreads + threadIdx.x;
}

ANYWARP_LANES uint32_t roundedAsChosen(uint32_t word) {
  uint32_t rounded;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(rounded) : "f"(__uint_as_float(word)));
  return ANYWARP_CHOSEN(bool, roundsToTf32) ? rounded : word;
}

/// Which chunks of a panel are a worker's. Where chunks lie across the lines, it transposes stacks
/// of four that follow each other along them. Workers beyond a panel's chunks or stacks repeat
/// some.
struct ChunkShare {
  static constexpr int kStackChunks = 4;

  ANYWARP_LANES ChunkShare(unsigned lines, bool alongLines) {
    constexpr unsigned kChunksOfLine = kPanelBytes / kChunkBytes;
    const unsigned inChunk = kChunkBytes / elementBytes();
    if (alongLines) {
      lineStep = workers() / kChunksOfLine;
      chunks = max(lines / lineStep, 1U);
      line = worker() / kChunksOfLine % lines;
      inner = worker() % kChunksOfLine * inChunk;
      return;
    }
    // A panel has as many whole stacks as lines. Halves of them keep more workers busy.
    isHalved = lines < workers() && inChunk > 1;
    const unsigned stacks = isHalved ? 2 * lines : lines;
    const unsigned width = isHalved ? inChunk / 2 : inChunk;
    lineStep = workers() / inChunk * width;
    chunks = max(stacks / workers(), 1U) * kStackChunks;
    line = worker() % stacks / inChunk * width;
    inner = worker() % inChunk * kStackChunks;
  }

  ANYWARP_LANES int chunkBytes() const { return isHalved ? kChunkBytes / 2 : kChunkBytes; }

  int chunks;
  int line;  // of the first element
  int inner;
  int lineStep;  // to the next chunk, or stack
  bool isHalved = false;
};

/// Takes a whole panel at a time into registers, in chunks, while the last is multiplied. Lines
/// beyond the matrix repeat others, and their sums are never stored.
template <int kPanelLines, bool kIsA>
class ChunkReader {
 public:
  /// `from` has the lines as rows, and starts at the first of this panel.
  ANYWARP_LANES ChunkReader(const Elements& from, int lines)
      : next_(from.data + from.start * elementBytes()),
        flip_(from.conjugated != kIsA ? kSignBit : 0) {
    const int size = elementBytes();
    const uint32_t pitch = (alongLines_ ? from.rowStep : from.columnStep) * size;
    const uint32_t skew = shifts_ ? next_ % 4 : 0;
    const int lastStart = ((lines - 1) * size) & -share_.chunkBytes();
#pragma unroll
    for (int own = 0; own < kMostChunks; ++own) {
      const int line = share_.line + (alongLines_ ? own : own / kStackChunks) * share_.lineStep;
      offsets_[own] = skew + (alongLines_ ? min(line, lines - 1) * pitch + share_.inner * size
                                          : (share_.inner + own % kStackChunks) * pitch +
                                                min(line * size, lastStart));
    }
    next_ -= skew;
    step_ = alongLines_ ? kPanelBytes : kPanelBytes / size * uint64_t{pitch};
    passesLastLine_ = !alongLines_ && lines * size % kChunkBytes != 0;
  }

  /// How much of a depth it can read.
  ANYWARP_LANES int reach(int depth) const {
    if (isAligned_) {
      return next_ % kChunkBytes == 0 ? depth : 0;
    }
    // A chunk that passes the last line ends in the next column, so there must be one.
    return passesLastLine_ ? depth - 1 : depth;
  }

  ANYWARP_LANES void read() {
#pragma unroll
    for (int own = 0; own < kMostChunks; ++own) {
      if (own < share_.chunks) {
        chunks_[own] = chunkAt(offsets_[own]);
      }
    }
    next_ += step_;
  }

  ANYWARP_LANES void write(unsigned char* panel) const {
    const int lineBytes = linesOfElement_ * kLineBytes;
    unsigned char* const own = panel + share_.line * lineBytes + share_.inner * elementBytes();
#pragma unroll
    for (int first = 0; first < kMostChunks; first += kStackChunks) {
      const Stack stack{wordsOf(first), wordsOf(first + 1), wordsOf(first + 2), wordsOf(first + 3)};
#pragma unroll
      for (int row = 0; row < kStackChunks; ++row) {
        if (alongLines_ && first + row < share_.chunks) {
          put(own + (first + row) * share_.lineStep * lineBytes, stack[row]);
        }
      }
      if (!alongLines_ && first < share_.chunks) {
        putTransposed(own + first / kStackChunks * share_.lineStep * lineBytes, stack);
      }
    }
  }

 private:
  static constexpr uint32_t kSignBit = 1U << 31;
  static constexpr int kStackChunks = ChunkShare::kStackChunks;
  static constexpr int kMostChunks = (kPanelLines + kCoreThreads - 1) / kCoreThreads * kStackChunks;

  using Words = std::array<uint32_t, 4>;
  using Stack = std::array<Words, kStackChunks>;
  /// The aligned words that hold it. It needs one more where it starts inside the first.
  using Chunk = std::array<uint32_t, 5>;

  template <typename T>
  ANYWARP_LANES T loadAt(uint32_t offset, int index = 0) const {
    const auto* place = reinterpret_cast<const T*>(next_ + offset) + index;
    __builtin_assume(__isGlobal(place));
    return *place;
  }

  ANYWARP_LANES Chunk chunkAt(uint32_t offset) const {
    if (isAligned_ && share_.isHalved) {
      const auto half = loadAt<uint2>(offset);
      return {half.x, half.y};
    }
    if (isAligned_) {
      const auto whole = loadAt<uint4>(offset);
      return {whole.x, whole.y, whole.z, whole.w};
    }
    const auto word = [&](int index) {
      return loadAt<uint32_t>(shifts_ ? offset / 4 * 4 : offset, index);
    };
    const auto last = loadAt<uint32_t>((offset + share_.chunkBytes() - 1) / 4 * 4);
    return share_.isHalved ? Chunk{word(0), word(1), shifts_ ? last : 0}
                           : Chunk{word(0), word(1), word(2), word(3), shifts_ ? last : 0};
  }

  ANYWARP_LANES Words wordsOf(int own) const {
    const uint32_t shift = shifts_ ? offsets_[own] % 4 * 8 : 0;
    const auto word = [&](int index) {
      return roundedAsChosen(__funnelshift_r(chunks_[own][index], chunks_[own][index + 1], shift));
    };
    return {word(0), word(1), word(2), word(3)};
  }

  ANYWARP_LANES void put(unsigned char* place, Words words) const {
    const bool hasTwo = elementBytes() < kChunkBytes;
    const uint32_t flip = partsOfElement() == 2 ? flip_ : 0;
    words[1] ^= hasTwo ? flip : 0;
    words[3] ^= flip;
    *reinterpret_cast<uint4*>(place) = {words[0], words[1], words[2], words[3]};
    if (linesOfElement_ == 2) {
      *reinterpret_cast<uint4*>(place + kLineBytes) =
          hasTwo ? uint4{words[1] ^ kSignBit, words[0], words[3] ^ kSignBit, words[2]}
                 : uint4{words[2], words[3] ^ kSignBit, words[0], words[1]};
    }
  }

  ANYWARP_LANES void putTransposed(unsigned char* first, const Stack& stack) const {
    const int size = elementBytes();
#pragma unroll
    for (int word = 0; word < 4; ++word) {
      if (word >= 2 && share_.isHalved) {
        continue;
      }
      unsigned char* const line = first + 4 * word / size * linesOfElement_ * kLineBytes;
      Words words{stack[0][word], stack[1][word], stack[2][word], stack[3][word]};
      if (size < 4) {
        putNarrow(line, words);
        continue;
      }
      const int low = word / 2 * 2;
      const int row = word % 2 * 2;
      if (size == 8) {
        words = {stack[row][low], stack[row][low + 1], stack[row + 1][low],
                 stack[row + 1][low + 1]};
      } else if (size == kChunkBytes) {
        words = stack[word];
      }
      put(line + 4 * word % size / 4 * kChunkBytes, words);
    }
  }

  /// Each word has an element for each of two or four lines.
  static ANYWARP_LANES void putNarrow(unsigned char* first, const Words& words) {
    const auto pairs = [&](uint32_t selector) {
      return uint2{__byte_perm(words[0], words[1], selector),
                   __byte_perm(words[2], words[3], selector)};
    };
    const auto store = [&]<typename T>(int line, T value) {
      *reinterpret_cast<T*>(first + line * kLineBytes) = value;
    };
    if (elementBytes() == 2) {
      store(0, pairs(0x5410));
      store(1, pairs(0x7632));
      return;
    }
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const uint2 mixed = pairs(half == 0 ? 0x5140 : 0x7362);
      store(2 * half, __byte_perm(mixed.x, mixed.y, 0x5410));
      store(2 * half + 1, __byte_perm(mixed.x, mixed.y, 0x7632));
    }
  }

  bool alongLines_ = kIsA ? ANYWARP_CHOSEN(bool, aAlongLines) : ANYWARP_CHOSEN(bool, bAlongLines);
  bool isAligned_ = kIsA ? ANYWARP_CHOSEN(bool, aIsAligned) : ANYWARP_CHOSEN(bool, bIsAligned);
  bool shifts_ = !isAligned_ && factorBytes() < 4;
  int linesOfElement_ = kIsA ? partsOfElement() : 1;
  ChunkShare share_{static_cast<unsigned>(kPanelLines / linesOfElement_), alongLines_};
  uint64_t next_;
  uint64_t step_;
  uint32_t flip_;  // for the imaginary parts
  bool passesLastLine_;
  std::array<uint32_t, kMostChunks> offsets_;
  std::array<Chunk, kMostChunks> chunks_{};
};

/// Calls `write(line, inner, read(line, inner))` for each place in a panel. Neighbouring workers
/// get neighbours. Each may read several first, and so wait for memory once.
template <typename Read, typename Write>
ANYWARP_LANES void copyEachPlace(unsigned lines, unsigned depth, bool downwards, const Read& read,
                                 const Write& write) {
  constexpr int kMost = 4;
  const int atOnce = ANYWARP_CHOSEN(bool, readsSeveral) ? kMost : 1;
#pragma unroll 1
  for (unsigned first = worker(); first < lines * depth; first += atOnce * workers()) {
    std::array<decltype(read(0, 0)), kMost> values{};
    const auto forEach = [&](const auto& visit) {
#pragma unroll
      for (int own = 0; own < kMost; ++own) {
        const unsigned index = (first + own * workers()) % (lines * depth);
        if (own < atOnce) {
          visit(values[own], downwards ? index % lines : index / depth,
                downwards ? index / lines : index % depth);
        }
      }
    };
    forEach([&](auto& value, int line, int inner) { value = read(line, inner); });
    forEach([&](auto value, int line, int inner) { write(line, inner, value); });
  }
}

/// Fills a panel an element at a time, from any matrix of `lines` by `depth`, and with zeros. No
/// load is under a branch, where it would be awaited alone.
template <typename Word, int kLines>
ANYWARP_LANES void fillWithReals(unsigned char* panel, const ProductMatrix& from, int lines,
                                 int depth) {
  using Bits = std::conditional_t<sizeof(Word) == 8, uint64_t, uint32_t>;
  const int bytes = sizeof(Word) == 8 ? 8 : factorBytes();
  const auto withElement = [&](uint64_t data, int64_t index, const auto& visit) {
    if (bytes >= 4) {
      visit(storedAt<Bits>(data, index));
    } else if (bytes == 2) {
      visit(storedAt<uint16_t>(data, index));
    } else {
      visit(storedAt<uint8_t>(data, index));
    }
  };
  const auto read = [&](int line, int inner) {
    Elements place;
    const bool isStored = from.find(min(line, lines - 1), min(inner, depth - 1), place);
    Bits bits = 0;
    withElement(place.data, isStored ? place.start : from.elements.start,
                [&](auto element) { bits = element; });
    return isStored && inner < depth ? bits : 0;
  };
  const auto write = [&](int line, int inner, Bits bits) {
    withElement(reinterpret_cast<uint64_t>(panel + line * kLineBytes), inner, [&](auto& element) {
      element = sizeof element == 4 ? roundedAsChosen(bits) : bits;
    });
  };
  copyEachPlace(kLines, kPanelBytes / bytes, from.liesDownwards(), read, write);
}

/// The same for complex numbers, of which A has `kLinesOfElement` of 2.
template <typename R, int kLines, int kLinesOfElement>
ANYWARP_LANES void fillWithParts(unsigned char* panel, const Elements& from, int lines, int depth) {
  using T = Complex<R>;
  constexpr unsigned kAcross = kLines / kLinesOfElement;
  constexpr unsigned kDepth = kPanelBytes / sizeof(T);
#pragma unroll 1
  for (unsigned index = worker(); index < kAcross * kDepth; index += workers()) {
    const int line = from.rowStep == 1 ? index % kAcross : index / kDepth;
    const int inner = from.rowStep == 1 ? index / kAcross : index % kDepth;
    const T value = line < lines && inner < depth ? load<T>(from, line, inner) : T{};
    const auto at = [&](int own) -> T& {
      return reinterpret_cast<T*>(panel + (line * kLinesOfElement + own) * kLineBytes)[inner];
    };
    at(0) = conjugateWhen(kLinesOfElement == 2, value);
    if (kLinesOfElement == 2) {
      at(1) = {value.imaginary, value.real};
    }
  }
}

}  // namespace anywarp::math
