// Where kernels find the stored tensors of a graph.
#pragma once

#include <list>

#include "math/dnn/graph.h"
#include "math/dnn/kernels/graph_blocks.h"

namespace anywarp::math::dnn {

class GraphTensors {
 public:
  /// It lasts no longer than these.
  GraphTensors(const BlockKernels& kernels, const GraphRun& run);

  /// Of a value that is stored.
  DeviceBlock blockOf(ValueId id, const Box& box) const;
  /// Of a View, in its operand's memory.
  DeviceBlock viewOf(ValueId id, const Box& box) const;
  /// For each member of a box of `reader`.
  Lookup integersOf(ValueId id, const Value& reader, const Box& box) const;
  /// The first, whatever the member.
  Lookup integerOf(ValueId id) const { return integersOf(id, graph_[id], {}); }
  /// Ends a side of a box's block where `lengths` say, if there are any.
  void limit(DeviceBlock& block, int axis, ValueId lengths, const Value& reader,
             const Box& box) const;

 private:
  const BlockKernels& kernels_;
  const Graph& graph_;
  std::vector<Scalar> arguments_;  // with the addresses of the temporaries
  std::list<Scratch> temporaries_;
};

}  // namespace anywarp::math::dnn
