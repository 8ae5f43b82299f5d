#pragma once

#include "math/kernels/parameters.h"

namespace anywarp::math {

/// How values of any type are moved, as bits. A complex one is aligned only as its parts are.
struct ValueForm {
  int partBytes;
  int parts;
  uint64_t magnitudeBits;  // a part is zero if these are
};

/// Offsets of lines, and an index for each entry.
struct LineParameters {
  Elements starts, indices;
  int64_t lines, entries, base;
};

/// Gathers or scatters.
struct MoveParameters {
  Elements indices;
  uint64_t values, dense;
  ValueForm form;
  int64_t entries, base, size;
  bool scatters;
};

struct ToDenseParameters {
  LineParameters pattern;  // in a list, the starts are each entry's line
  bool listed;
  int64_t length;
  uint64_t values;
  ValueForm form;
  Elements dense;  // with a row for each line
};

/// A thread takes a piece of a line. `offsets` has each piece's count of entries, and later the
/// sum of those before it, with one more for the end.
struct FromDenseParameters {
  static constexpr int kPiece = 32;

  Elements dense;  // with a row for each line
  ValueForm form;
  int64_t lines, length, pieces;
  uint64_t offsets;
  // Each of these may be absent.
  Elements starts, owners, indices, lineCounts, total;
  uint64_t values;
  int64_t base, room;
};

/// A thread takes a run of the numbers, which has one element of `sums`.
struct ScanParameters {
  static constexpr int kRun = 32;

  uint64_t numbers;
  uint64_t sums;  // none if there is one run
  int64_t count;
};

struct alignas(16) SortEntry {
  int32_t major, minor, carried;
};

/// With starts, the major index is the line, and what lies in no line is left alone.
struct SortParameters {
  LineParameters minor;
  Elements major, carried;
  uint64_t entries;
  /// A transposition sorts by the index, which is below `length`. It fills other arrays.
  bool transposes;
  int64_t length;
  Elements newIndices;
  uint64_t values, newValues;
  ValueForm form;
};

struct MergeParameters {
  uint64_t from, to;
  int64_t count;
  int64_t run;  // the length of those that are sorted, a power of two
};

}  // namespace anywarp::math
