// A thread for each entry or line.
#include "math/sparse/kernels/entries.cuh"

namespace anywarp::math {
namespace {

ANYWARP_LANES void checkStarts(const LineParameters& given) {
  if (const int64_t line = threadInGrid(); line <= given.lines) {
    const int64_t end =
        line < given.lines ? load<int64_t>(given.starts, line + 1) - given.base : given.entries;
    checkedIndex(given.starts, line, given.base, end + 1);
  }
}

ANYWARP_LANES void countUp(const LineParameters& given) {
  if (threadInGrid() < given.entries) {
    store(given.indices, threadInGrid(), 0, threadInGrid());
  }
}

ANYWARP_LANES void compress(const LineParameters& given) {
  if (const int64_t line = threadInGrid(); line <= given.lines) {
    const int64_t first = firstFailing(int64_t{0}, given.entries, [&](int64_t entry) {
      return load<int64_t>(given.indices, entry) - given.base < line;
    });
    store(given.starts, line, 0, first + given.base);
  }
}

ANYWARP_LANES void expand(const LineParameters& given) {
  if (const int64_t entry = threadInGrid(); entry < given.entries) {
    if (const int64_t line = lineOf(given, entry); line >= 0 && line < given.lines) {
      store(given.indices, entry, 0, line + given.base);
    }
  }
}

ANYWARP_LANES void moveEntries(const MoveParameters& given) {
  if (const int64_t entry = threadInGrid(); entry < given.entries) {
    const int64_t index = checkedIndex(given.indices, entry, given.base, given.size);
    const bool out = given.scatters;
    moveValue(given.form, out ? given.values : given.dense, out ? entry : index,
              out ? given.dense : given.values, out ? index : entry);
  }
}

}  // namespace

ANYWARP_KERNEL(anywarp_checkStarts_i, LineParameters, kBlockThreads, checkStarts)
ANYWARP_KERNEL(anywarp_countUp_i, LineParameters, kBlockThreads, countUp)
ANYWARP_KERNEL(anywarp_compress_i, LineParameters, kBlockThreads, compress)
ANYWARP_KERNEL(anywarp_expand_i, LineParameters, kBlockThreads, expand)
ANYWARP_KERNEL(anywarp_move_i, MoveParameters, kBlockThreads, moveEntries)

}  // namespace anywarp::math
