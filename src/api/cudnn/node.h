// The descriptors of the backend API are all alike: a kind, and lists of values by attribute.
#pragma once

#include <map>

#include "api/cudnn/arguments.h"

namespace anywarp::math::cudnn {

struct Node;
class Engine;

struct Attribute {
  cudnnBackendAttributeType_t type;
  std::vector<Number> values;                      // each holds an element's bytes
  std::vector<std::shared_ptr<const Node>> nodes;  // copies, as the program may destroy its own
};

struct Node {
  /// These throw if the attribute is not set, or has another type.
  const Node& child(cudnnBackendAttributeName_t name) const;
  const std::vector<std::shared_ptr<const Node>>& children(cudnnBackendAttributeName_t name) const;
  /// Of enumerators and addresses too.
  std::vector<int64_t> integers(cudnnBackendAttributeName_t name) const;
  int64_t integer(cudnnBackendAttributeName_t name) const { return integers(name).front(); }

  bool has(cudnnBackendAttributeName_t name) const { return attributes.contains(name); }
  int64_t integerOr(cudnnBackendAttributeName_t name, int64_t otherwise) const {
    return has(name) ? integer(name) : otherwise;
  }
  double realOr(cudnnBackendAttributeName_t name, double otherwise) const;

  cudnnBackendDescriptorType_t kind;
  bool finalized = false;
  std::map<cudnnBackendAttributeName_t, Attribute> attributes;
  std::shared_ptr<const Engine> engine;  // of a finalized graph
};

/// The type that holds an element of an attribute, other than a descriptor.
Type storageOf(cudnnBackendAttributeType_t type);

}  // namespace anywarp::math::cudnn
