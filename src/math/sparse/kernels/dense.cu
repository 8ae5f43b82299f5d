// Between dense matrices and sparse ones.
#include "math/sparse/kernels/entries.cuh"

namespace anywarp::math {
namespace {

ANYWARP_LANES void toDense(const ToDenseParameters& given) {
  const LineParameters& pattern = given.pattern;
  const int64_t entry = threadInGrid();
  if (entry >= pattern.entries) {
    return;
  }
  const int64_t line = given.listed
                           ? checkedIndex(pattern.starts, entry, pattern.base, pattern.lines)
                           : lineOf(pattern, entry);
  if (line >= 0 && line < pattern.lines) {
    const int64_t index = checkedIndex(pattern.indices, entry, pattern.base, given.length);
    moveValue(given.form, given.values, entry, given.dense.data, indexOf(given.dense, line, index));
  }
}

/// Neighbouring threads take pieces that are neighbours in memory.
struct Piece {
  ANYWARP_LANES explicit Piece(const FromDenseParameters& given) : given(given) {
    const bool across = given.dense.rowStep == 1;
    const int64_t inner = across ? given.lines : given.pieces;
    const int64_t outer = threadInGrid() / inner;
    line = across ? threadInGrid() - outer * inner : outer;
    number = across ? outer : threadInGrid() - outer * inner;
  }

  ANYWARP_LANES int64_t& offset() const {
    return storedAt<int64_t>(given.offsets, line * given.pieces + number);
  }

  /// Calls `visit(index in the line, index in memory)`.
  template <typename Visit>
  ANYWARP_LANES void forEachNonzero(const Visit& visit) const {
    const int64_t end = min((number + 1) * given.kPiece, given.length);
#pragma unroll 1
    for (int64_t at = number * given.kPiece; at < end; ++at) {
      if (const int64_t place = indexOf(given.dense, line, at);
          isNonzero(given.form, given.dense.data, place)) {
        visit(at, place);
      }
    }
  }

  const FromDenseParameters& given;
  int64_t line;
  int64_t number;
};

ANYWARP_LANES void countPieces(const FromDenseParameters& given) {
  const int64_t all = given.lines * given.pieces;
  if (threadInGrid() < all) {
    const Piece piece(given);
    int count = 0;
    piece.forEachNonzero([&](int64_t, int64_t) { ++count; });
    piece.offset() = count;
  } else if (threadInGrid() == all) {
    storedAt<int64_t>(given.offsets, all) = 0;
  }
}

ANYWARP_LANES void storeLines(const FromDenseParameters& given) {
  const auto startOf = [&](int64_t it) {
    return storedAt<int64_t>(given.offsets, it * given.pieces);
  };
  if (const int64_t line = threadInGrid(); line <= given.lines) {
    storeIfPresent(given.starts, line, startOf(line) + given.base);
    if (line < given.lines) {
      storeIfPresent(given.lineCounts, line, startOf(line + 1) - startOf(line));
    } else {
      storeIfPresent(given.total, 0, startOf(line));
    }
  }
}

ANYWARP_LANES void storePieces(const FromDenseParameters& given) {
  if (threadInGrid() >= given.lines * given.pieces) {
    return;
  }
  const Piece piece(given);
  int64_t entry = piece.offset();
  piece.forEachNonzero([&](int64_t index, int64_t place) {
    if (entry >= given.room) {
      __trap();
    }
    storeIfPresent(given.owners, entry, piece.line + given.base);
    storeIfPresent(given.indices, entry, index + given.base);
    if (given.values != 0) {
      moveValue(given.form, given.dense.data, place, given.values, entry);
    }
    ++entry;
  });
}

/// With `kSpreads`, each number becomes the sum of those before it. Otherwise a run is summed.
template <bool kSpreads>
ANYWARP_LANES void scanRun(const ScanParameters& given) {
  const int64_t first = threadInGrid() * given.kRun;
  if (first >= given.count) {
    return;
  }
  int64_t sum = kSpreads && given.sums != 0 ? storedAt<int64_t>(given.sums, threadInGrid()) : 0;
#pragma unroll 1
  for (int64_t at = first; at < min(first + given.kRun, given.count); ++at) {
    const int64_t number = storedAt<int64_t>(given.numbers, at);
    if (kSpreads) {
      storedAt<int64_t>(given.numbers, at) = sum;
    }
    sum += number;
  }
  if (!kSpreads) {
    storedAt<int64_t>(given.sums, threadInGrid()) = sum;
  }
}

}  // namespace

ANYWARP_KERNEL(anywarp_toDense_i, ToDenseParameters, kBlockThreads, toDense)
ANYWARP_KERNEL(anywarp_countPieces_i, FromDenseParameters, kBlockThreads, countPieces)
ANYWARP_KERNEL(anywarp_storeLines_i, FromDenseParameters, kBlockThreads, storeLines)
ANYWARP_KERNEL(anywarp_storePieces_i, FromDenseParameters, kBlockThreads, storePieces)
ANYWARP_KERNEL(anywarp_sumRuns_i, ScanParameters, kBlockThreads, scanRun<false>)
ANYWARP_KERNEL(anywarp_spreadSums_i, ScanParameters, kBlockThreads, scanRun<true>)

}  // namespace anywarp::math
