#include "math/dnn/kernels/graph_box.h"

#include <numeric>

namespace anywarp::math::dnn {
namespace {

Extents extentsOf(const Tensor& tensor, int64_t Axis::* which, Extents extents) {
  for (int axis = 0; axis < tensor.rank; ++axis) {
    extents[boxAxisOf(tensor, axis)] = tensor.axes[axis].*which;
  }
  return extents;
}

void visitFromAxis(int axis, Box part, const Extents& runs, const Extents& groups,
                   const std::function<void(const Box&)>& visit) {
  if (axis == kMostAxes) {
    visit(part);
    return;
  }
  int64_t& first = part.first[axis];
  int64_t& size = part.sizes[axis];
  for (const int64_t end = first + size; first < end; first += size) {
    const int64_t group = groups[axis];
    size = std::min(end - first, runs[axis] < group ? std::min(runs[axis], group - first % group)
                                                    : runs[axis] / group * group);
    visitFromAxis(axis + 1, part, runs, groups, visit);
  }
}

}  // namespace

int boxAxisOf(const Tensor& tensor, int axis) {
  return axis < tensor.rank - 2 ? axis : axis + kMostAxes - tensor.rank;
}

Extents sizesOf(const Tensor& tensor) { return extentsOf(tensor, &Axis::size, kOnes); }

Extents stridesOf(const Tensor& tensor) { return extentsOf(tensor, &Axis::stride, {}); }

int64_t membersOf(const Extents& sizes) {
  return std::reduce(sizes.begin(), sizes.begin() + kMemberAxes, int64_t{1}, std::multiplies());
}

Extents groupsOf(const Tensor& few, const Tensor& many) {
  Extents groups;
  std::ranges::transform(
      sizesOf(many), sizesOf(few), groups.begin(),
      [](int64_t all, int64_t some) { return std::max<int64_t>(all / some, 1); });
  return groups;
}

Box Box::transposed() const {
  Box other = *this;
  std::swap(other.first[kRowAxis], other.first[kColumnAxis]);
  std::swap(other.sizes[kRowAxis], other.sizes[kColumnAxis]);
  return other;
}

Box Box::inGroups(const Extents& groups) const {
  Box serving;
  for (int axis = 0; axis < kMostAxes; ++axis) {
    serving.first[axis] = first[axis] / groups[axis];
    serving.sizes[axis] = piecesOf(first[axis] + sizes[axis], groups[axis]) - serving.first[axis];
  }
  return serving;
}

Box Box::spanning(int axis, int64_t size) const {
  Box other = *this;
  other.first[axis] = 0;
  other.sizes[axis] = size;
  return other;
}

void forEachPart(const Box& whole, const BoxLimits& most, const Extents& groups,
                 const std::function<void(const Box&)>& visit) {
  Extents runs;
  runs[kRowAxis] = most.rows;
  runs[kColumnAxis] = most.columns;
  int64_t members = most.members;
  for (int axis = kMemberAxes - 1; axis >= 0; --axis) {
    runs[axis] = members;
    members = std::max<int64_t>(members / whole.sizes[axis], 1);
  }
  visitFromAxis(0, whole, runs, groups, visit);
}

}  // namespace anywarp::math::dnn
