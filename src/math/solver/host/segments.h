// The segments of divide and conquer on the host. lanewise/deflation.h says what they hold.
#pragma once

#include <span>

#include "math/host/host.h"
#include "math/solver/lanewise/merge_slot.h"

namespace anywarp::math {

struct Segment {
  /// The most rows of one that is not divided.
  static constexpr int kLargestLeaf = 16;

  int first;
  int size;
  int depth;    // 0 for a whole block, which nothing couples to its neighbours
  bool isLast;  // in its block

  int half() const { return size / 2; }
  int end() const { return first + size; }
};

/// Each segment has its own square on the diagonal of one matrix, and its halves have theirs in the
/// other.
struct SquaresOfSegments {
  std::array<HostMatrix, 2> matrices;

  bool isWanted() const { return matrices[0].columns > 0; }
  HostMatrix of(const Segment& segment) const { return at(segment, segment.depth); }
  HostMatrix ofHalves(const Segment& segment) const { return at(segment, segment.depth + 1); }

 private:
  HostMatrix at(const Segment& segment, int depth) const {
    return matrices.at(depth % 2).block(segment.first, segment.first, segment.size, segment.size);
  }
};

template <typename Scalar>
struct SegmentedMatrix {
  /// A wider vector would leave most lanes idle in the many small segments.
  static constexpr int kVectorBytes = 32;
  static constexpr int kLanes = kVectorBytes / sizeof(Scalar);
  using Lanes [[gnu::vector_size(kVectorBytes)]] = Scalar;

  const Scalar* diagonal;
  const Scalar* beside;  // zero at the end of a block
  bool singular;
  lanewise::MergeSlot<Scalar>* slots;
  SquaresOfSegments u;
  SquaresOfSegments v;

  /// One in each lane, by QR sweeps. If that fails, its values are NaN.
  void solveLeaves(std::span<const Segment> leaves) const;
  /// From the values and vectors of its halves.
  void merge(Host& host, const Segment& segment) const;
};

}  // namespace anywarp::math
