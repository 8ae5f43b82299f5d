// Reads the descriptors of a graph's operations and tensors.
#pragma once

#include "api/cudnn/node.h"

namespace anywarp::math::cudnn {

struct Operation {
  /// That of its kind of descriptor, for messages.
  std::string name() const;

  std::shared_ptr<const Node> node;
  std::vector<const Node*> inputs;
  std::vector<const Node*> outputs;
};

/// Each comes after those whose outputs it reads.
std::vector<Operation> operationsInOrder(const Node& graph);

int64_t idOf(const Node& tensor);
bool isVirtual(const Node& tensor);
bool isByValue(const Node& tensor);
bool isRagged(const Node& tensor);
/// Virtual integers and truth values are held in floats like all else.
Tensor layoutOf(const Node& tensor);

struct Pointwise {
  explicit Pointwise(const Node& operation);

  std::optional<Function> function;  // none, for the index along `axis`
  int64_t axis = 0;
  std::vector<const Node*> operands;
  std::array<double, 3> factors;
  const Node* output;
};

class VariantPack {
 public:
  explicit VariantPack(const Node& node);

  /// These throw if the tensor has no address.
  Address addressOf(int64_t id) const;
  Number valueOf(int64_t id, Type type) const;

 private:
  std::vector<int64_t> ids_;
  std::vector<int64_t> addresses_;
};

}  // namespace anywarp::math::cudnn
