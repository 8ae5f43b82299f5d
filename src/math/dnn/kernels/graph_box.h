// Parts of a graph's tensors, as kernels take them: many members at once.
#pragma once

#include <functional>

#include "math/dnn/kernels/graph_parameters.h"
#include "math/dnn/tensor.h"

namespace anywarp::math::dnn {

/// The members' axes come first, whatever the rank, and then these.
inline constexpr int kRowAxis = kMemberAxes;
inline constexpr int kColumnAxis = kMemberAxes + 1;
static_assert(kColumnAxis + 1 == kMostAxes);

/// A number for each axis.
using Extents = std::array<int64_t, kMostAxes>;
inline constexpr Extents kOnes{1, 1, 1, 1, 1, 1, 1, 1};

int boxAxisOf(const Tensor& tensor, int axis);
Extents sizesOf(const Tensor& tensor);
Extents stridesOf(const Tensor& tensor);
int64_t membersOf(const Extents& sizes);
/// How many of `many`'s indices each of `few`'s stands for.
Extents groupsOf(const Tensor& few, const Tensor& many);

/// It is never empty.
struct Box {
  Box transposed() const;
  /// The part of a smaller tensor that serves this one.
  Box inGroups(const Extents& groups) const;
  /// With all of a side.
  Box spanning(int axis, int64_t size) const;
  bool operator==(const Box&) const = default;

  Extents first{};
  Extents sizes = kOnes;
};

struct BoxLimits {
  int64_t members;
  int64_t rows;
  int64_t columns;
};

/// Visits parts within those limits, in order. A part's members are neighbours in the whole box.
/// Along each axis it holds whole groups, or lies within one.
void forEachPart(const Box& whole, const BoxLimits& most, const Extents& groups,
                 const std::function<void(const Box&)>& visit);

}  // namespace anywarp::math::dnn
