// The elements of a box on the device, and the kernels that make more of them.
#pragma once

#include <memory>
#include <optional>

#include "math/dnn/kernels/graph_box.h"
#include "math/kernels/batch.h"

namespace anywarp::math::dnn {

/// What is the same along an axis, as an index or a mask often is, has a stride of zero there.
struct DeviceBlock {
  /// A box of a tensor in memory, without limits.
  static DeviceBlock of(Type type, Address data, const Extents& strides, const Box& box);

  DeviceBlock transposed() const;
  /// For the box of a reader, of which this one serves each group.
  DeviceBlock serving(const Box& reader, const Extents& groups) const;
  /// Of a block that was allocated for `all`.
  DeviceBlock part(const Box& all, const Box& wanted) const;
  /// Nothing if it has limits, or if its members do not lie evenly apart.
  std::optional<Batch> batch() const;

  bool hasLimit(int side) const;
  bool variesAlong(int axis) const;

  GraphPanel panel;
  Extents sizes = kOnes;
  std::shared_ptr<Scratch> room;  // none, if the elements are a stored tensor's
};

/// Of a lookup for a box, as DeviceBlock::serving() does.
Lookup lookupServing(Lookup lookup, const Box& reader, const Extents& groups);

class BlockKernels {
 public:
  /// A grid has a row of blocks for each.
  static constexpr int64_t kMostMembers = 65535;

  BlockKernels(const Stream& stream, Type arithmetic) : stream_(stream), arithmetic_(arithmetic) {}

  const Stream& stream() const { return stream_; }
  Type arithmetic() const { return arithmetic_; }
  /// For GraphPanel::outside.
  uint64_t bitsOf(double number) const;

  DeviceBlock constant(const Extents& sizes, double number) const;
  /// Not initialized. It lies by rows, which are aligned for the widest loads.
  DeviceBlock allocate(Type type, const Extents& sizes) const;

  /// Gives zeros past the limits of `kept`.
  void copy(const DeviceBlock& from, const DeviceBlock& to, const DeviceBlock& kept) const;
  void copy(const DeviceBlock& from, const DeviceBlock& to) const;
  /// Itself, or else a copy, that has a batch() of that type.
  DeviceBlock plain(const DeviceBlock& block, Type type, const DeviceBlock& kept) const;
  /// The same in the type of the arithmetic.
  DeviceBlock plain(const DeviceBlock& block) const;

  /// These take blocks of one size, in the type of the arithmetic. `to` may be an operand.
  void apply(const Function& function, std::span<const DeviceBlock> operands,
             const DeviceBlock& to) const;
  DeviceBlock combine(const Function& function, std::span<const DeviceBlock> operands) const;

  /// The index of each element of `numbering`, or the draw that it decides.
  DeviceBlock number(const DeviceBlock& numbering, GraphNumberParameters draws = {}) const;
  /// Reduces each group of neighbours. A side is kept whole, or becomes one element.
  DeviceBlock fold(const Function& function, DeviceBlock block, const Extents& sizes) const;

 private:
  DeviceBlock allocateLike(Type type, const Extents& sizes, bool byColumns) const;
  DeviceBlock foldMembers(const Function& function, const DeviceBlock& block, int axis,
                          int64_t size) const;
  DeviceBlock foldRows(const Function& function, const DeviceBlock& block) const;
  void foldBatch(const Function& function, const Batch& from, const Elements& to) const;

  Stream stream_;
  Type arithmetic_;
};

}  // namespace anywarp::math::dnn
