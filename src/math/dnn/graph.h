// Graphs of matrix products, reductions and pointwise functions, such as attention.
//
// A tensor is a batch of matrices: its last two axes are rows and columns, and the others number
// its members. What must be stored is computed a band of rows at a time, and each band asks its
// operands only for the parts that it needs. So a virtual tensor never exists as a whole.
#pragma once

#include <memory>
#include <vector>

#include "math/dispatch.h"
#include "math/dnn/portable/function.h"
#include "math/dnn/tensor.h"

namespace anywarp::math::dnn {

/// A place in a graph's list of values.
using ValueId = int;
inline constexpr ValueId kNoValue = -1;

/// A tensor, and the step that makes it. Where an operand has fewer members along an axis than its
/// reader, each serves so many neighbours, as the heads of grouped attention do.
struct Value {
  enum class Step {
    Given,
    Constant,   // `number`
    Index,      // along `axis`
    Bernoulli,  // 1 with the chance `number`, as a seed, an offset and the element's index decide
    Pointwise,
    Product,    // `number` outside the rows and columns that `lengths` leaves
    Reduction,  // by `function`, over each group of the operand's elements that has one result
    Transposition,
    View,  // the operand's memory, under this layout's strides
  };
  enum class Place { Virtual, Device, ByValue, Temporary };

  int64_t rows() const { return layout.size(layout.rank - 2); }
  int64_t columns() const { return layout.size(layout.rank - 1); }
  int64_t members() const { return layout.elements() / rows() / columns(); }
  bool isRagged() const { return offsets != kNoValue; }
  bool isWritten() const { return place != Place::Virtual && step != Step::Given; }
  bool isUsed() const { return readers > 0 || isWritten(); }

  Step step = Step::Given;
  std::vector<ValueId> operands;
  Function function;
  double number = 0;
  int axis = 0;
  /// They shorten M, N and K for each member of a product.
  std::array<ValueId, 3> lengths{kNoValue, kNoValue, kNoValue};

  Tensor layout;  // all have one rank, of at least 2, and no address
  Place place = Place::Virtual;
  /// Of a ragged tensor: where each slice of the first axis starts, in `offsetUnit` elements.
  ValueId offsets = kNoValue;
  int64_t offsetUnit = 1;

  // The rest is found by Graph.

  int readers = 0;
  bool isCostly = false;  // it is virtual, and to read it takes a product or a reduction
  bool isCount = false;   // it holds lengths or offsets
  /// The lengths that bound a ragged tensor's rows and columns.
  std::array<ValueId, 2> bounds{kNoValue, kNoValue};
};

class Graph {
 public:
  /// Each value comes after all that it names. Throws unless they are valid and supported.
  explicit Graph(std::vector<Value> values);

  const std::vector<Value>& values() const { return values_; }
  const Value& operator[](ValueId id) const { return values_[id]; }
  /// The values that are written, in turns. Those of one pass differ only in their columns, and
  /// none needs another, so their bands can share what they compute.
  const std::vector<std::vector<ValueId>>& passes() const { return passes_; }
  /// Float or double.
  Type arithmetic() const { return arithmetic_; }
  double cost() const;

 private:
  std::vector<Value> values_;
  std::vector<std::vector<ValueId>> passes_;
  Type arithmetic_;
};

struct GraphRun {
  std::shared_ptr<const Graph> graph;
  /// The address of each value on the device, and the number of each given by value.
  std::vector<Scalar> arguments;

  const char* name() const { return "graph"; }
  double cost() const { return graph->cost(); }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

}  // namespace anywarp::math::dnn
