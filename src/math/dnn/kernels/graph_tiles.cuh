// Walks a block's tile of some panels side by side.
#pragma once

#include "math/dnn/kernels/graph_parameters.h"
#include "math/kernels/elements.cuh"

namespace anywarp::math::dnn {

ANYWARP_LANES int64_t lookUp(const Lookup& lookup, int64_t sum) {
  return lookup.bias + (lookup.data != 0 ? loadReal<int64_t>(lookup.type, lookup.data, sum) : sum);
}

/// One thread's way down a column of a panel.
struct Cursor {
  ANYWARP_LANES bool isInside() const { return rowsLeft > 0; }

  int64_t index;
  int64_t step;
  int rowsLeft;
};

template <typename R>
ANYWARP_LANES R outsideOf(const GraphPanel& panel) {
  R value;
  memcpy(&value, &panel.outside, sizeof value);
  return value;
}

/// Calls `visit(cursors)` for each of the thread's results. The whole block must call it.
template <int kPanels, typename Visit>
ANYWARP_LANES void forEachInTile(const GraphTiles<kPanels>& tiles, const Visit& visit) {
  __shared__ int64_t found[kPanels][GraphPanel::Parts];
  if (threadIdx.x < kPanels * GraphPanel::Parts) {
    const int panel = threadIdx.x / GraphPanel::Parts;
    const int part = threadIdx.x % GraphPanel::Parts;
    const Lookup& lookup = tiles.panels[panel].lookups[part];
    int64_t sum = 0;
    uint32_t rest = blockIdx.y;
#pragma unroll 1
    for (int axis = tiles.axes - 1; axis >= 0; rest /= tiles.members[axis--]) {
      const Lookup::Step& step = lookup.steps[axis];
      sum += (step.phase + rest % tiles.members[axis]) / step.group * step.stride;
    }
    found[panel][part] = lookUp(lookup, sum);
  }
  __syncthreads();

  const int shift = __ffs(tiles.width) - 1;
  const int down = blockDim.x >> shift;
  const int height = down * tiles.kRowsInThread;
  const unsigned across = (tiles.columns + tiles.width - 1) >> shift;
  const int64_t column =
      (int64_t{blockIdx.x % across} << shift) + (threadIdx.x & (tiles.width - 1));
  const int64_t row = int64_t{blockIdx.x / across} * height + (threadIdx.x >> shift);
  const int64_t rowsLeft =
      column < tiles.columns ? min(tiles.rows - row, int64_t{height - down + 1}) : 0;
  std::array<Cursor, kPanels> cursors;
#pragma unroll
  for (int which = 0; which < kPanels; ++which) {
    const GraphPanel& panel = tiles.panels[which];
    const int64_t* own = found[which];
    const int64_t rowLimit = own[GraphPanel::RowLimit];
    const int64_t limit = panel.repeats[0] && rowLimit > 0 ? GraphPanel::kNoLimit : rowLimit;
    const bool hasColumn = (panel.repeats[1] ? 0 : column) < own[GraphPanel::ColumnLimit];
    cursors[which] = {own[GraphPanel::Start] + own[GraphPanel::RaggedStart] * panel.raggedUnit +
                          row * panel.steps[0] + column * panel.steps[1],
                      down * panel.steps[0],
                      hasColumn && limit > row ? static_cast<int>(min(limit - row, rowsLeft)) : 0};
  }
#pragma unroll 1
  while (cursors[0].isInside()) {
    visit(cursors);
#pragma unroll
    for (Cursor& cursor : cursors) {
      cursor.index += cursor.step;
      cursor.rowsLeft -= down;
    }
  }
}

}  // namespace anywarp::math::dnn
