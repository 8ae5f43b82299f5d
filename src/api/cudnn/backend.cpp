// The backend API. Every graph that can run has one engine, with no knobs and no workspace.
#include "api/cudnn/engine.h"
#include "api/cudnn/saved_node.h"

namespace anywarp::math::cudnn {
namespace {

Node& nodeOf(const void* handle) { return *handles<Node>().get(handle, Status::InvalidValue); }

const Node& finalizedNode(const void* handle) {
  const Node& node = nodeOf(handle);
  if (!node.finalized) {
    throw LibraryStatus{CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED, "a descriptor is not finalized"};
  }
  return node;
}

Attribute holding(int64_t value) { return {CUDNN_TYPE_INT64, {Number(Type::I64, &value)}}; }

Attribute holding(const Node& node) {
  return {CUDNN_TYPE_BACKEND_DESCRIPTOR, {}, {std::make_shared<Node>(node)}};
}

Attribute holding(const std::string& text) {
  Attribute attribute{CUDNN_TYPE_CHAR};
  for (const char& character : std::span(text.c_str(), text.size() + 1)) {
    attribute.values.emplace_back(Type::U8, &character);
  }
  return attribute;
}

std::string textOf(const Attribute& attribute) {
  std::string text;
  for (const Number& character : attribute.values) {
    text += character.as<char>();
  }
  return text;
}

const Engine& engineOf(const Node& plan) {
  return pointee(plan.child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)
                     .child(CUDNN_ATTR_ENGINECFG_ENGINE)
                     .child(CUDNN_ATTR_ENGINE_OPERATION_GRAPH)
                     .engine.get());
}

/// One that was never set has no elements.
Attribute answerOf(const Node& node, cudnnBackendAttributeName_t name,
                   cudnnBackendAttributeType_t type) {
  if (name == CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION) {
    return holding(saveNode(node.child(CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG)));
  }
  return node.has(name) ? node.attributes.at(name) : Attribute{type};
}

struct AttributeForm {
  cudnnBackendAttributeName_t name;
  cudnnBackendAttributeType_t type;
  bool isList = false;
};

constexpr auto kTensorAttributes = std::to_array<AttributeForm>({
    {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, CUDNN_TYPE_INT64},
    {CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE},
    {CUDNN_ATTR_TENSOR_DIMENSIONS, CUDNN_TYPE_INT64, true},
    {CUDNN_ATTR_TENSOR_STRIDES, CUDNN_TYPE_INT64, true},
    {CUDNN_ATTR_TENSOR_VECTOR_COUNT, CUDNN_TYPE_INT64},
    {CUDNN_ATTR_TENSOR_UNIQUE_ID, CUDNN_TYPE_INT64},
    {CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN},
    {CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN},
});

void expectType(cudnnBackendAttributeType_t given, cudnnBackendAttributeType_t needed) {
  if (given != needed) {
    throw LibraryStatus{CUDNN_STATUS_BAD_PARAM_ATTRIBUTE_TYPE, "the attribute has another type"};
  }
}

/// Each kind of descriptor has a hundred names.
void checkTensorAttribute(cudnnBackendAttributeName_t name, cudnnBackendAttributeType_t type,
                          int64_t count) {
  expect(name / 100 == CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT / 100);
  const auto* form = std::ranges::find(kTensorAttributes, name, &AttributeForm::name);
  if (form != kTensorAttributes.end()) {
    expectType(type, form->type);
    expect(form->isList || count == 1);
  }
}

/// Checks it, and adds the attributes that are ours to give.
Node completed(Node node) {
  switch (node.kind) {
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR:
      expect(node.integers(CUDNN_ATTR_TENSOR_DIMENSIONS).size() ==
             node.integers(CUDNN_ATTR_TENSOR_STRIDES).size());
      node.attributes.try_emplace(CUDNN_ATTR_TENSOR_VECTOR_COUNT, holding(1));
      for (const auto flag : {CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_ATTR_TENSOR_IS_BY_VALUE}) {
        node.attributes.try_emplace(flag, Attribute{CUDNN_TYPE_BOOLEAN, {Number::of(Type::U8, 0)}});
      }
      break;
    case CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR:
      node.integer(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS);
      break;
    case CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR:
      node.child(CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC);
      break;
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR:
      node.engine = engineFor(node);
      node.attributes[CUDNN_ATTR_OPERATIONGRAPH_ENGINE_GLOBAL_COUNT] = holding(1);
      break;
    case CUDNN_BACKEND_ENGINE_DESCRIPTOR:
      node.child(CUDNN_ATTR_ENGINE_OPERATION_GRAPH);
      break;
    case CUDNN_BACKEND_ENGINECFG_DESCRIPTOR:
      node.child(CUDNN_ATTR_ENGINECFG_ENGINE);
      node.attributes[CUDNN_ATTR_ENGINECFG_WORKSPACE_SIZE] = holding(0);
      // Without an answer, cudnn-frontend takes it for too much.
      node.attributes[CUDNN_ATTR_ENGINECFG_SHARED_MEMORY_USED] = {CUDNN_TYPE_INT32,
                                                                  {Number::of(Type::I32, 0)}};
      break;
    case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR: {
      Node engine{CUDNN_BACKEND_ENGINE_DESCRIPTOR};
      engine.attributes = {{CUDNN_ATTR_ENGINE_GLOBAL_INDEX, holding(0)},
                           {CUDNN_ATTR_ENGINE_OPERATION_GRAPH,
                            holding(node.child(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH))}};
      Node configuration{CUDNN_BACKEND_ENGINECFG_DESCRIPTOR};
      configuration.attributes[CUDNN_ATTR_ENGINECFG_ENGINE] = holding(completed(engine));
      node.attributes[CUDNN_ATTR_ENGINEHEUR_RESULTS] = holding(completed(configuration));
      break;
    }
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR:
      if (auto saved = node.attributes.extract(CUDNN_ATTR_EXECUTION_PLAN_JSON_REPRESENTATION)) {
        node.attributes[CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG] =
            holding(loadNode(textOf(saved.mapped()), completed));
      }
      engineOf(node);
      node.attributes[CUDNN_ATTR_EXECUTION_PLAN_WORKSPACE_SIZE] = holding(0);
      break;
    default:
      break;
  }
  node.finalized = true;
  return node;
}

}  // namespace

void createNode(cudnnBackendDescriptorType_t kind, NewHandle output) { output.hold(Node{kind}); }
SERVE(cudnnBackendCreateDescriptor, createNode);

void destroyNode(const void* handle) { expect(handles<Node>().remove(handle) != nullptr); }
SERVE(cudnnBackendDestroyDescriptor, unlessNull(destroyNode, CUDNN_STATUS_BAD_PARAM_NULL_POINTER));

void finalizeNode(const void* handle) { nodeOf(handle) = completed(nodeOf(handle)); }
SERVE(cudnnBackendFinalize, unlessNull(finalizeNode, CUDNN_STATUS_BAD_PARAM_NULL_POINTER));

void setAttribute(const void* handle, cudnnBackendAttributeName_t name,
                  cudnnBackendAttributeType_t type, int64_t count, const void* elements) {
  Node& node = nodeOf(handle);
  expect(!node.finalized && count >= 0 && (count == 0 || elements != nullptr));
  if (node.kind == CUDNN_BACKEND_TENSOR_DESCRIPTOR) {
    checkTensorAttribute(name, type, count);
  }
  Attribute attribute{type};
  for (int64_t index = 0; index < count; ++index) {
    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
      attribute.nodes.push_back(
          std::make_shared<Node>(finalizedNode(static_cast<void* const*>(elements)[index])));
    } else {
      const Type storage = storageOf(type);
      attribute.values.emplace_back(
          storage, static_cast<const std::byte*>(elements) + index * sizeOf(storage));
    }
  }
  node.attributes[name] = std::move(attribute);
}
SERVE(cudnnBackendSetAttribute, unlessNull(setAttribute, CUDNN_STATUS_BAD_PARAM_NULL_POINTER));

/// A descriptor is copied into one of the program's.
void getAttribute(const void* handle, cudnnBackendAttributeName_t name,
                  cudnnBackendAttributeType_t type, int64_t room, int64_t* count, void* elements) {
  const Node& node = nodeOf(handle);
  if (!node.finalized) {
    throw LibraryStatus{CUDNN_STATUS_NOT_INITIALIZED, "the descriptor is not finalized"};
  }
  const Attribute attribute = answerOf(node, name, type);
  expectType(type, attribute.type);
  expect(room >= 0);
  const int64_t all = std::ssize(attribute.values) + std::ssize(attribute.nodes);
  const int64_t given = elements != nullptr ? std::min(room, all) : 0;
  for (int64_t index = 0; index < given; ++index) {
    if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
      nodeOf(static_cast<void**>(elements)[index]) = *attribute.nodes[index];
    } else {
      const int64_t size = sizeOf(storageOf(type));
      std::memcpy(static_cast<std::byte*>(elements) + index * size, attribute.values[index].data(),
                  size);
    }
  }
  storeIfWanted(count, given > 0 ? given : all);
}
SERVE(cudnnBackendGetAttribute, unlessNull(getAttribute, CUDNN_STATUS_BAD_PARAM_NULL_POINTER));

void execute(Handle& handle, const void* plan, const void* variantPack) {
  engineOf(finalizedNode(plan)).run(handle.stream, VariantPack(finalizedNode(variantPack)));
}
SERVE(cudnnBackendExecute, execute);

}  // namespace anywarp::math::cudnn
