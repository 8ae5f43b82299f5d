// Where the host finds the stored tensors of a graph.
#pragma once

#include "math/dnn/graph.h"
#include "math/host/host.h"

namespace anywarp::math::dnn {

/// An index along each axis but the last two.
using Member = std::array<int64_t, kMostAxes - 2>;

/// The members are numbered with the last axis innermost.
Member memberNumbered(const Value& value, int64_t number);
/// The member of an operand that serves one of its reader's.
Member memberServing(const Value& operand, const Value& reader, const Member& member);

/// One member of a tensor. A ragged one has only the rows and the columns that exist.
struct StoredMatrix {
  HostVector row(int64_t index) const {
    return {type, data + index * rows.stride * sizeOf(type), columns.size, columns.stride};
  }
  StoredMatrix transposed() const { return {type, data, columns, rows}; }

  Type type;
  std::byte* data;
  Axis rows;
  Axis columns;
};

class GraphMemory {
 public:
  /// It lasts no longer than any of these.
  GraphMemory(Host& host, const Graph& graph, const std::vector<Scalar>& arguments);

  StoredMatrix matrixOf(ValueId id, const Member& member) const;
  /// Of a View, in its operand's memory.
  StoredMatrix viewedMatrixOf(ValueId id, const Member& member) const;
  int64_t integerOf(ValueId id, const Member& member) const;
  /// From 0 to `most`, which it is without `lengths`.
  int64_t lengthOf(ValueId lengths, const Value& reader, const Member& member, int64_t most) const;

 private:
  struct Range {
    Address begin;
    Address end;
    ValueId id;
  };

  Range rangeOf(ValueId id) const;
  void reach(Host& host, std::vector<Range> ranges);

  const Graph& graph_;
  std::vector<Address> origins_;  // of each value: on the device, until it has been reached
};

}  // namespace anywarp::math::dnn
