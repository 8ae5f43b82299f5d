#include "compiler/passes/shape.h"

#include <algorithm>
#include <bit>

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {
namespace {

int64_t difference(int64_t left, int64_t right, unsigned bits) {
  return llvm::SignExtend64(static_cast<uint64_t>(left) - static_cast<uint64_t>(right), bits);
}

}  // namespace

bool Shape::isEqualWithin(unsigned lanes) const {
  if (groupLanes < lanes || wrap) {
    return false;
  }
  for (unsigned lane = 1; lane < kWarpSize; ++lane) {
    if (lane % lanes != 0 && offsets[lane] != offsets[lane - 1]) {
      return false;
    }
  }
  return true;
}

std::pair<int64_t, int64_t> offsetRange(const LaneOffsets& offsets, unsigned first,
                                        unsigned count) {
  const auto [least, greatest] = std::ranges::minmax(llvm::ArrayRef(offsets).slice(first, count));
  return {least, greatest};
}

std::optional<Shape> viewAs(const Shape& shape, unsigned groupLanes, const LaneOffsets& offsets,
                            unsigned bits) {
  if (shape.groupLanes < groupLanes) {
    return std::nullopt;
  }
  Shape view{groupLanes, shape.alignment, offsets, shape.wrap};
  for (unsigned first = 0; first < kWarpSize; first += groupLanes) {
    const int64_t moved = difference(shape.offsets[first], offsets[first], bits);
    for (unsigned lane = first + 1; lane < first + groupLanes; ++lane) {
      if (difference(shape.offsets[lane], offsets[lane], bits) != moved) {
        return std::nullopt;
      }
    }
    view.alignment = std::min<unsigned>(view.alignment, std::countr_zero<uint64_t>(moved));
  }
  return view;
}

Shape viewFromLeast(const Shape& shape, unsigned groupLanes, unsigned bits) {
  LaneOffsets offsets{};
  for (unsigned first = 0; first < kWarpSize; first += groupLanes) {
    const int64_t least = offsetRange(shape.offsets, first, groupLanes).first;
    for (unsigned lane = first; lane < first + groupLanes; ++lane) {
      offsets[lane] = difference(shape.offsets[lane], least, bits);
    }
  }
  return *viewAs(shape, groupLanes, offsets, bits);
}

std::optional<unsigned> laneBits(const Shape& shape, unsigned bits) {
  if (shape.isVarying() || shape.wrap) {
    return std::nullopt;
  }
  uint64_t differing = 0;
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    differing |= shape.offsets[lane] ^ shape.offsets[lane - lane % shape.groupLanes];
  }
  const unsigned width = std::bit_width(differing);
  return width < bits && width <= shape.alignment ? std::optional(width) : std::nullopt;
}

std::optional<Shape> viewSplitAt(const Shape& shape, unsigned groupLanes, unsigned lowBits,
                                 unsigned bits) {
  if (shape.alignment < lowBits) {
    return std::nullopt;
  }
  LaneOffsets offsets = shape.offsets;
  for (int64_t& offset : offsets) {
    offset &= llvm::maskTrailingOnes<uint64_t>(lowBits);
  }
  return viewAs(shape, groupLanes, offsets, bits);
}

Shape merge(const Shape& first, const Shape& second, unsigned bits) {
  if (first.wrap && second.wrap && first.wrap != second.wrap) {
    return Shape::varying();
  }
  for (unsigned lanes = std::min(first.groupLanes, second.groupLanes);
       lanes >= Shape::kSmallestGroup; lanes /= 2) {
    if (auto merged = viewAs(second, lanes, first.offsets, bits)) {
      merged->alignment = std::min(merged->alignment, first.alignment);
      merged->wrap = first.wrap ? first.wrap : second.wrap;
      return *merged;
    }
  }
  return Shape::varying();
}

}  // namespace anywarp::compiler
