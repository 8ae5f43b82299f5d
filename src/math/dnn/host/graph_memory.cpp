#include "math/dnn/host/graph_memory.h"

namespace anywarp::math::dnn {
namespace {

StoredMatrix matrixAt(Address origin, Type type, const Tensor& layout, const Member& member) {
  for (int axis = 0; axis < layout.rank - 2; ++axis) {
    origin += member[axis] * layout.axes[axis].stride * sizeOf(type);
  }
  return {type, reinterpret_cast<std::byte*>(origin), layout.axes[layout.rank - 2],
          layout.axes[layout.rank - 1]};
}

}  // namespace

Member memberNumbered(const Value& value, int64_t number) {
  Member member{};
  for (int axis = value.layout.rank - 2; axis-- > 0; number /= value.layout.size(axis)) {
    member[axis] = number % value.layout.size(axis);
  }
  return member;
}

Member memberServing(const Value& operand, const Value& reader, const Member& member) {
  Member serving{};
  for (int axis = 0; axis < reader.layout.rank - 2; ++axis) {
    serving[axis] = member[axis] / (reader.layout.size(axis) / operand.layout.size(axis));
  }
  return serving;
}

GraphMemory::GraphMemory(Host& host, const Graph& graph, const std::vector<Scalar>& arguments)
    : graph_(graph), origins_(graph.values().size()) {
  std::vector<ValueId> onDevice;
  for (ValueId id = 0; id < std::ssize(origins_); ++id) {
    const Value& value = graph[id];
    if (value.place == Value::Place::ByValue) {
      origins_[id] = reinterpret_cast<Address>(arguments[id].known.data());
    } else if (value.place == Value::Place::Temporary) {
      origins_[id] = reinterpret_cast<Address>(
          host.temporary(value.layout.type, value.layout.elements()).data);
    } else if (value.place == Value::Place::Device && value.isUsed()) {
      origins_[id] = arguments[id].address;
      onDevice.push_back(id);
    }
  }
  // The counts come first, as they say what there is of a ragged tensor.
  for (const bool counts : {true, false}) {
    std::vector<Range> ranges;
    for (const ValueId id : onDevice) {
      if (graph[id].isCount == counts) {
        ranges.push_back(rangeOf(id));
      }
    }
    reach(host, std::move(ranges));
  }
}

GraphMemory::Range GraphMemory::rangeOf(ValueId id) const {
  const Value& value = graph_[id];
  Range range{UINT64_MAX, 0, id};
  const auto cover = [&](Address origin, const Tensor& layout) {
    const auto [lowest, end] = layout.span();
    range.begin = std::min<Address>(range.begin, origin + lowest * sizeOf(value.layout.type));
    range.end = std::max<Address>(range.end, origin + end * sizeOf(value.layout.type));
  };
  if (!value.isRagged()) {
    cover(origins_[id], value.layout);
    return range;
  }
  for (int64_t number = 0; number < value.members(); ++number) {
    const StoredMatrix matrix = matrixOf(id, memberNumbered(value, number));
    if (matrix.rows.size > 0 && matrix.columns.size > 0) {
      cover(reinterpret_cast<Address>(matrix.data),
            {.rank = 2, .axes = {matrix.rows, matrix.columns}});
    }
  }
  return range;
}

/// Tensors may interleave, as the gradients of packed queries, keys and values do. Those that do
/// are reached as one, or else each one's copy would go back to the device over the others.
void GraphMemory::reach(Host& host, std::vector<Range> ranges) {
  std::erase_if(ranges, [](const Range& range) { return range.begin >= range.end; });
  std::ranges::sort(ranges, {}, &Range::begin);
  for (auto first = ranges.begin(), last = first; first != ranges.end(); first = last) {
    Address end = first->end;
    bool written = false;
    for (; last != ranges.end() && last->begin < end; ++last) {
      end = std::max(end, last->end);
      written = written || graph_[last->id].isWritten();
    }
    const Vector bytes{Type::U8, first->begin, static_cast<int64_t>(end - first->begin)};
    const std::byte* here = (written ? host.write(bytes) : host.read(bytes)).data;
    for (const Range& range : std::span(first, last)) {
      origins_[range.id] += reinterpret_cast<Address>(here) - bytes.data;
    }
  }
}

StoredMatrix GraphMemory::matrixOf(ValueId id, const Member& member) const {
  const Value& value = graph_[id];
  const Type type = value.layout.type;
  if (!value.isRagged()) {
    return matrixAt(origins_[id], type, value.layout, member);
  }
  Member inSlice = member;
  inSlice[0] = 0;
  const auto offset = static_cast<Address>(integerOf(value.offsets, {member[0]}));
  StoredMatrix matrix = matrixAt(origins_[id] + offset * value.offsetUnit * sizeOf(type), type,
                                 value.layout, inSlice);
  matrix.rows.size = lengthOf(value.bounds[0], value, member, value.rows());
  matrix.columns.size = lengthOf(value.bounds[1], value, member, value.columns());
  return matrix;
}

StoredMatrix GraphMemory::viewedMatrixOf(ValueId id, const Member& member) const {
  const ValueId whole = graph_[id].operands[0];
  return matrixAt(origins_[whole], graph_[whole].layout.type, graph_[id].layout, member);
}

int64_t GraphMemory::integerOf(ValueId id, const Member& member) const {
  const HostVector place = matrixOf(id, member).row(0);
  return place.type == Type::I32 ? place.at<int32_t>(0) : place.at<int64_t>(0);
}

int64_t GraphMemory::lengthOf(ValueId lengths, const Value& reader, const Member& member,
                              int64_t most) const {
  return lengths == kNoValue
             ? most
             : std::clamp<int64_t>(
                   integerOf(lengths, memberServing(graph_[lengths], reader, member)), 0, most);
}

}  // namespace anywarp::math::dnn
