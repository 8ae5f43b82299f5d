#include "api/cudnn/node.h"

namespace anywarp::math::cudnn {
namespace {

const Attribute& attributeOf(const Node& node, cudnnBackendAttributeName_t name, bool ofNodes) {
  const auto found = node.attributes.find(name);
  if (found == node.attributes.end() ||
      (ofNodes ? found->second.nodes.empty() : found->second.values.empty())) {
    fail(Status::InvalidValue, "the attribute {} is not set, or has the wrong type",
         static_cast<int>(name));
  }
  return found->second;
}

}  // namespace

const Node& Node::child(cudnnBackendAttributeName_t name) const { return *children(name).front(); }

const std::vector<std::shared_ptr<const Node>>& Node::children(
    cudnnBackendAttributeName_t name) const {
  return attributeOf(*this, name, true).nodes;
}

std::vector<int64_t> Node::integers(cudnnBackendAttributeName_t name) const {
  std::vector<int64_t> list;
  for (const Number& value : attributeOf(*this, name, false).values) {
    expect(isInteger(value.type()));
    list.push_back((value.type() == Type::I64 ? value : value.to(Type::I64)).as<int64_t>());
  }
  return list;
}

double Node::realOr(cudnnBackendAttributeName_t name, double otherwise) const {
  return attributes.contains(name) ? attributeOf(*this, name, false).values[0].value().real()
                                   : otherwise;
}

Type storageOf(cudnnBackendAttributeType_t type) {
  switch (type) {
    case CUDNN_TYPE_HANDLE:
    case CUDNN_TYPE_INT64:
    case CUDNN_TYPE_VOID_PTR:
      return Type::I64;
    case CUDNN_TYPE_BOOLEAN:
    case CUDNN_TYPE_CHAR:
      return Type::U8;
    case CUDNN_TYPE_FLOAT:
      return Type::F32;
    case CUDNN_TYPE_DOUBLE:
      return Type::F64;
    case CUDNN_TYPE_FRACTION:
      return Type::C64;
    default:
      return Type::I32;
  }
}

}  // namespace anywarp::math::cudnn
