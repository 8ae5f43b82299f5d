// What runs an operation graph. Making one throws if the graph is not valid or not supported.
#pragma once

#include "api/cudnn/operations.h"

namespace anywarp::math::cudnn {

class Engine {
 public:
  virtual ~Engine() = default;
  virtual void run(const Stream& stream, const VariantPack& pack) const = 0;
};

/// Runs whole operations one after the other, which suits images, and a GPU's kernels. It takes
/// only convolutions and pointwise functions of one or two tensors.
bool runsStepwise(const Operation& operation);
std::shared_ptr<const Engine> stepwiseEngine(std::vector<Operation> operations);

/// Takes all but convolutions, as one dnn::Graph.
std::shared_ptr<const Engine> fusingEngine(const std::vector<Operation>& operations);

inline std::shared_ptr<const Engine> engineFor(const Node& graph) {
  std::vector<Operation> operations = operationsInOrder(graph);
  return std::ranges::all_of(operations, runsStepwise) ? stepwiseEngine(std::move(operations))
                                                       : fusingEngine(operations);
}

}  // namespace anywarp::math::cudnn
