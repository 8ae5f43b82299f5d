// An unfolded matrix has a row for each image and place of a window, and a column for each channel
// and tap. It is stored by columns.
#include <utility>

#include "math/dnn/kernels/parameters.h"
#include "math/kernels/elements.cuh"

namespace anywarp::math {
namespace {

using Axis = UnfoldParameters::Axis;

/// Takes the innermost coordinate out of an index.
ANYWARP_LANES int takeDigit(unsigned& index, int base) {
  const int digit = index % base;
  index /= base;
  return digit;
}

/// A thread for each element of the matrix.
template <typename T>
ANYWARP_LANES void unfold(const UnfoldParameters& given) {
  unsigned rest = threadInGrid();
  int coordinates[5];
#pragma unroll
  for (int axis = 4; axis >= 2; --axis) {
    const Axis& along = given.axes[axis];
    coordinates[axis] = takeDigit(rest, along.places) * along.step - along.padding;
  }
  coordinates[0] = takeDigit(rest, given.axes[0].size);
  bool inside = true;
  int64_t offset = coordinates[0] * given.axes[0].stride;
#pragma unroll
  for (int axis = 4; axis >= 2; --axis) {
    const Axis& along = given.axes[axis];
    coordinates[axis] += takeDigit(rest, along.taps) * along.dilation;
    inside = inside && coordinates[axis] >= 0 && coordinates[axis] < along.size;
    offset += coordinates[axis] * along.stride;
  }
  if (std::cmp_less(rest, given.axes[1].size)) {
    storedAt<T>(given.matrix, threadInGrid()) =
        inside ? load<T>(given.volume, offset + rest * given.axes[1].stride) : 0;
  }
}

/// The place at which a tap lies on a coordinate, or -1.
ANYWARP_LANES int placeOf(const Axis& along, int coordinate, int tap) {
  const int start = coordinate + along.padding - tap * along.dilation;
  return start >= 0 && start % along.step == 0 && start / along.step < along.places
             ? start / along.step
             : -1;
}

/// A thread for each element of the volume, which sums the matrix's copies of it.
template <typename T>
ANYWARP_LANES void fold(const UnfoldParameters& given) {
  unsigned rest = threadInGrid();
  int at[5];
  int64_t offset = 0;
#pragma unroll
  for (int axis = 4; axis >= 0; --axis) {
    at[axis] = takeDigit(rest, given.axes[axis].size);
    offset += at[axis] * given.axes[axis].stride;
  }
  if (rest != 0) {
    return;
  }
  const Axis& deep = given.axes[2];
  const Axis& high = given.axes[3];
  const Axis& wide = given.axes[4];
  const int rows = given.axes[0].size * deep.places * high.places * wide.places;
  const int taps = deep.taps * high.taps * wide.taps;
  T sum = 0;
#pragma unroll 1
  for (int tap = 0; tap < taps; ++tap) {
    unsigned digits = tap;
    const int x = placeOf(wide, at[4], takeDigit(digits, wide.taps));
    const int y = placeOf(high, at[3], takeDigit(digits, high.taps));
    const int z = placeOf(deep, at[2], digits);
    if (x >= 0 && y >= 0 && z >= 0) {
      const int row = ((at[0] * deep.places + z) * high.places + y) * wide.places + x;
      sum += storedAt<T>(given.matrix, (at[1] * taps + tap) * rows + row);
    }
  }
  accumulate(given.volume, offset, valueOf<T>(given.alpha), sum, valueOf<T>(given.beta));
}

}  // namespace

ANYWARP_KERNEL(anywarp_unfold_s, UnfoldParameters, kBlockThreads, unfold<float>)
ANYWARP_KERNEL(anywarp_unfold_d, UnfoldParameters, kBlockThreads, unfold<double>)
ANYWARP_KERNEL(anywarp_fold_s, UnfoldParameters, kBlockThreads, fold<float>)
ANYWARP_KERNEL(anywarp_fold_d, UnfoldParameters, kBlockThreads, fold<double>)

}  // namespace anywarp::math
