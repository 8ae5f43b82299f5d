#include "math/dnn/kernels/parameters.h"
#include "math/kernels/elements.cuh"

namespace anywarp::math {
namespace {

/// Each row of blocks fills one table.
ANYWARP_LANES void tabulate(const TableParameters& given) {
  const TableParameters::Table& table = given.tables[blockIdx.y];
  GatherEntry entry = table.first;
  unsigned rest = threadInGrid();
#pragma unroll
  for (int axis = 3; axis >= 0; --axis) {
    const unsigned size = max(table.sizes[axis], 1);
    entry.offset += rest % size * table.steps[axis].offset;
    entry.coordinates += rest % size * table.steps[axis].coordinates;
    rest /= size;
  }
  if (threadInGrid() < table.size) {
    storedAt<GatherEntry>(table.address, threadInGrid()) = entry;
  }
}

}  // namespace

ANYWARP_KERNEL(anywarp_tabulate_i, TableParameters, kBlockThreads, tabulate)

}  // namespace anywarp::math
