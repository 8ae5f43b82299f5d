// How a value differs from lane to lane.
#pragma once

#include <array>
#include <cstdint>
#include <optional>

#include "protocol/services.h"

namespace anywarp::compiler {

using LaneOffsets = std::array<int64_t, kWarpSize>;

/// What widening a 32-bit value leaves behind when its lanes may lie on both sides of the point
/// where it wraps round. At run time each group has a *headroom*, the distance from its base to
/// that point. A lane whose distance is greater has `jump` added to it.
struct Wrap {
  LaneOffsets distances{};
  int64_t jump = 0;

  bool operator==(const Wrap&) const = default;
};

/// The lanes fall into equal groups, and an active lane's value is its group's *base*, a scalar
/// known at run time, plus a constant offset. So threadIdx.x is one group with offsets 0 to 31, and
/// a row-major index in a 16x16 block is two groups with offsets 0 to 15.
struct Shape {
  /// Fewer lanes to a group would cost more as scalars than as a vector.
  static constexpr unsigned kSmallestGroup = 8;
  /// The alignment of a base that is known to be zero.
  static constexpr unsigned kZeroBase = 64;

  unsigned groupLanes = 1;  // 1: nothing is known
  unsigned alignment = 0;   // every base ends in this many zero bits
  LaneOffsets offsets{};    // sign-extended from the value's width
  std::optional<Wrap> wrap;

  static Shape varying() { return {}; }
  static Shape uniform(unsigned alignment = 0) { return {kWarpSize, alignment}; }
  static Shape constant(const LaneOffsets& values) { return {kWarpSize, kZeroBase, values}; }

  bool operator==(const Shape&) const = default;

  bool isVarying() const { return groupLanes == 1; }
  bool isUniform() const { return isEqualWithin(kWarpSize); }
  bool isConstant() const { return !isVarying() && alignment >= kZeroBase && !wrap; }
  unsigned groupCount() const { return kWarpSize / groupLanes; }

  /// Whether each run of `lanes` lanes holds one value.
  bool isEqualWithin(unsigned lanes) const;
};

/// The least and the greatest offset of `count` lanes.
std::pair<int64_t, int64_t> offsetRange(const LaneOffsets& offsets, unsigned first, unsigned count);

// A *view* is another shape for the same value: its groups may be smaller, and each group may move
// a constant between its base and its offsets.

/// The view with the given groups and offsets, if there is one, for a value of `bits` bits.
std::optional<Shape> viewAs(const Shape& shape, unsigned groupLanes, const LaneOffsets& offsets,
                            unsigned bits);

/// The view whose least offset in each group is 0.
Shape viewFromLeast(const Shape& shape, unsigned groupLanes, unsigned bits);

/// The fewest low bits that hold all differences between the lanes of a group, if the base has
/// zeros there. Then nothing carries from offset to base, and bitwise operations act on each alone.
std::optional<unsigned> laneBits(const Shape& shape, unsigned bits);

/// The view whose offsets are the value's `lowBits` low bits. `lowBits` is at least laneBits().
std::optional<Shape> viewSplitAt(const Shape& shape, unsigned groupLanes, unsigned lowBits,
                                 unsigned bits);

/// The shape of a value that is either of two, the same one in all lanes. It is a view of both.
Shape merge(const Shape& first, const Shape& second, unsigned bits);

}  // namespace anywarp::compiler
