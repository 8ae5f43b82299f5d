#include "math/dnn/kernels/graph_tensors.h"

#include <utility>

namespace anywarp::math::dnn {

GraphTensors::GraphTensors(const BlockKernels& kernels, const GraphRun& run)
    : kernels_(kernels), graph_(*run.graph), arguments_(run.arguments) {
  for (ValueId id = 0; id < std::ssize(arguments_); ++id) {
    if (const Value& value = graph_[id]; value.place == Value::Place::Temporary) {
      const int64_t bytes = value.layout.elements() * sizeOf(value.layout.type);
      arguments_[id].address = temporaries_.emplace_back(kernels.stream(), bytes).address();
    }
  }
}

DeviceBlock GraphTensors::blockOf(ValueId id, const Box& box) const {
  const Value& value = graph_[id];
  if (value.place == Value::Place::ByValue) {
    return kernels_.constant(box.sizes, arguments_[id].known.value().real());
  }
  Extents strides = stridesOf(value.layout);
  strides[0] = value.isRagged() ? 0 : strides[0];
  DeviceBlock block = DeviceBlock::of(value.layout.type, arguments_[id].address, strides, box);
  if (value.isRagged()) {
    // There may be one offset more than there are slices, and nothing else counts.
    const Box slices{{box.first[0]}, Box{}.spanning(0, box.sizes[0]).sizes};
    block.panel.lookups[GraphPanel::RaggedStart] =
        integersOf(value.offsets, graph_[value.offsets], slices);
    block.panel.raggedUnit = value.offsetUnit;
    limit(block, kRowAxis, value.bounds[0], value, box);
    limit(block, kColumnAxis, value.bounds[1], value, box);
  }
  return block;
}

DeviceBlock GraphTensors::viewOf(ValueId id, const Box& box) const {
  const ValueId whole = graph_[id].operands[0];
  return DeviceBlock::of(graph_[whole].layout.type, arguments_[whole].address,
                         stridesOf(graph_[id].layout), box);
}

Lookup GraphTensors::integersOf(ValueId id, const Value& reader, const Box& box) const {
  const Tensor& layout = graph_[id].layout;
  if (graph_[id].place == Value::Place::ByValue) {
    const Number& known = arguments_[id].known;
    return {layout.type == Type::I32 ? known.as<int32_t>() : known.as<int64_t>()};
  }
  const Extents groups = groupsOf(layout, reader.layout);
  const Box own = box.inGroups(groups).spanning(kRowAxis, 1).spanning(kColumnAxis, 1);
  Lookup lookup = DeviceBlock::of({}, 0, stridesOf(layout), own).panel.lookups[GraphPanel::Start];
  lookup.data = arguments_[id].address + std::exchange(lookup.bias, 0) * sizeOf(layout.type);
  lookup.type = layout.type;
  return lookupServing(lookup, box, groups);
}

void GraphTensors::limit(DeviceBlock& block, int axis, ValueId lengths, const Value& reader,
                         const Box& box) const {
  if (lengths != kNoValue) {
    Lookup& lookup = block.panel.lookups[GraphPanel::RowLimit + axis - kRowAxis];
    lookup = integersOf(lengths, reader, box);
    lookup.bias -= box.first[axis];
  }
}

}  // namespace anywarp::math::dnn
