// Every operation reads its operands by rows. CSR is used where it lies, and any other format, or
// a transposition, is first sorted into temporaries. An index that is out of range is an error.
#pragma once

#include "math/host/host.h"
#include "math/sparse/matrix.h"
#include "math/view.h"

namespace anywarp::math {

/// Integers of either width, seen from zero.
struct Indices {
  HostVector stored;
  int64_t base = 0;

  int64_t operator[](int64_t at) const {
    return (stored.type == Type::I32 ? reinterpret_cast<int32_t*>(stored.data)[at]
                                     : reinterpret_cast<int64_t*>(stored.data)[at]) -
           base;
  }

  void set(int64_t at, int64_t value) const {
    if (stored.type == Type::I32) {
      stored.at<int32_t>(at) = static_cast<int32_t>(value + base);
    } else {
      stored.at<int64_t>(at) = value + base;
    }
  }

  /// Throws unless those from `first` to `end` are all below `limit`.
  void checkRange(int64_t first, int64_t end, int64_t limit) const;
  /// Throws unless they never fall, and are at most `limit`.
  void checkStarts(int64_t limit) const;
};

struct Rows {
  int64_t rows;
  int64_t columns;
  Indices starts;
  Indices indices;
  HostVector values;
  Indices places;  // where each value lies in the program's array; empty if that is in this order

  int64_t size() const { return starts[rows] - starts[0]; }
  int64_t placeOf(int64_t entry) const { return places.stored.size > 0 ? places[entry] : entry; }
};

/// With values of `type`.
Rows rowsOf(Host& host, const SparseOperand& operand, Type type);

/// Calls `task(host, first, end)` for runs of the rows, on all threads.
template <typename Task>
void forEachRun(Host& host, int64_t rows, const Task& task) {
  const int64_t run = std::max<int64_t>(piecesOf(rows, 8 * host.threads()), 16);
  host.forEach(piecesOf(rows, run), [&](Host& piece, int64_t index) {
    task(piece, index * run, std::min(rows, (index + 1) * run));
  });
}

/// A dense matrix's transpose in `type`, so that each row is contiguous. It may be a copy.
HostMatrix denseRows(Host& host, const View& view, Type type);
void storeDenseRows(const HostMatrix& rows, const View& view);

void copyElement(const HostVector& from, int64_t source, const HostVector& to, int64_t destination);

}  // namespace anywarp::math
