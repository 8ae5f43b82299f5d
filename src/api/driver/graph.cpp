// A graph's structure: its nodes and edges, and what it owns.
#include "api/driver/graph.h"
#include "api/coverage.h"

#include <fcntl.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstring>
#include <utility>

#include "runtime/graph/dot.h"
#include "runtime/graph/graph_memory.h"

namespace anywarp {
namespace {

using namespace api;

/// In the order of Operation's alternatives.
constexpr std::array<CUgraphNodeType, std::variant_size_v<Operation>> kNodeTypes{
    CU_GRAPH_NODE_TYPE_EMPTY,      CU_GRAPH_NODE_TYPE_KERNEL,       CU_GRAPH_NODE_TYPE_MEMCPY,
    CU_GRAPH_NODE_TYPE_MEMSET,     CU_GRAPH_NODE_TYPE_HOST,         CU_GRAPH_NODE_TYPE_GRAPH,
    CU_GRAPH_NODE_TYPE_WAIT_EVENT, CU_GRAPH_NODE_TYPE_EVENT_RECORD, CU_GRAPH_NODE_TYPE_MEM_ALLOC,
    CU_GRAPH_NODE_TYPE_MEM_FREE,   CU_GRAPH_NODE_TYPE_BATCH_MEM_OP, CU_GRAPH_NODE_TYPE_CONDITIONAL,
    CU_GRAPH_NODE_TYPE_HOST};

/// Without an array, gives the count. With one, fills it, and pads it with nulls.
void storeEdges(std::span<const Edge> edges, CUgraphNode* nodes, CUgraphEdgeData* data,
                size_t* count) {
  const size_t capacity = nodes != nullptr ? pointee(count) : 0;
  for (size_t index = 0; index < capacity; ++index) {
    const Edge edge = index < edges.size() ? edges[index] : Edge{};
    storeHandle(&nodes[index], edge.from);
    expect(data != nullptr || edge.data == 0, Status::LossyQuery);
    if (data != nullptr) {
      data[index] = std::bit_cast<CUgraphEdgeData>(edge.data);
    }
  }
  pointee(count) = nodes != nullptr ? std::min(capacity, edges.size()) : edges.size();
}

void storeNodes(CUgraph handle, bool rootsOnly, CUgraphNode* nodes, size_t* count) {
  std::vector<Edge> chosen;
  const std::shared_ptr<Graph> graph = graphFor(handle);
  for (const std::shared_ptr<Node>& node : graph->nodes()) {
    if (!rootsOnly || node->dependencies.empty()) {
      chosen.push_back({node.get()});
    }
  }
  storeEdges(chosen, nodes, nullptr, count);
}

std::shared_ptr<UserObject> userObjectFor(CUuserObject handle, unsigned count) {
  expect(count > 0 && count <= INT32_MAX);
  return handles<UserObject>().get(handle, Status::InvalidValue);
}

}  // namespace

std::vector<Edge> api::edgesFrom(const CUgraphNode* nodes, const CUgraphEdgeData* data,
                                 size_t count) {
  std::vector<Edge> edges;
  for (CUgraphNode node : listOf(nodes, count)) {
    edges.push_back({&nodeFor(node), data != nullptr ? std::bit_cast<EdgeData>(*data++) : 0});
  }
  return edges;
}

void driver::cuGraphCreate(CUgraph* graph, unsigned flags) {
  expect(graph != nullptr && flags == 0);
  storeHandle(graph, Graph::create().get());
}

void driver::cuGraphDestroy(CUgraph handle) {
  const std::shared_ptr<Graph> graph = graphFor(handle);
  expect(graph->parent == nullptr);
  expect(!graph->beingCaptured, Status::IllegalState);
  graph->withdraw();
}

void driver::cuGraphClone(CUgraph* handle, CUgraph original) {
  expect(handle != nullptr);
  const std::shared_ptr<Graph> clone = graphFor(original)->clone();
  Graph::publish(clone);
  storeHandle(handle, clone.get());
}

void driver::cuGraphNodeFindInClone(CUgraphNode* handle, CUgraphNode original, CUgraph clone) {
  const std::shared_ptr<Graph> graph = graphFor(clone);
  const auto found = std::ranges::find(graph->nodes(), nodeFor(original).id, &Node::original);
  expect(found != graph->nodes().end());
  storeHandle(handle, found->get());
}

void driver::cuGraphDestroyNode(CUgraphNode handle) {
  const std::shared_ptr<Node> node = handles<Node>().get(handle, Status::InvalidValue);
  node->graph->remove(*node);
}

void driver::cuGraphNodeGetType(CUgraphNode node, CUgraphNodeType* type) {
  pointee(type) = kNodeTypes[nodeFor(node).operation.index()];
}

void driver::cuGraphGetNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  storeNodes(graph, /*rootsOnly=*/false, nodes, count);
}

void driver::cuGraphGetRootNodes(CUgraph graph, CUgraphNode* nodes, size_t* count) {
  storeNodes(graph, /*rootsOnly=*/true, nodes, count);
}

void driver::cuGraphGetEdges_v2(CUgraph handle, CUgraphNode* from, CUgraphNode* to,
                                CUgraphEdgeData* data, size_t* count) {
  expect((from == nullptr) == (to == nullptr));
  std::vector<Edge> sources;
  std::vector<Edge> targets;
  const std::shared_ptr<Graph> graph = graphFor(handle);
  for (const std::shared_ptr<Node>& node : graph->nodes()) {
    sources.insert(sources.end(), node->dependencies.begin(), node->dependencies.end());
    targets.resize(sources.size(), {node.get()});
  }
  size_t capacity = pointee(count);
  storeEdges(targets, to, nullptr, &capacity);
  storeEdges(sources, from, data, count);
}

void driver::cuGraphNodeGetDependencies_v2(CUgraphNode node, CUgraphNode* nodes,
                                           CUgraphEdgeData* data, size_t* count) {
  storeEdges(nodeFor(node).dependencies, nodes, data, count);
}

void driver::cuGraphNodeGetDependentNodes_v2(CUgraphNode handle, CUgraphNode* nodes,
                                             CUgraphEdgeData* data, size_t* count) {
  const Node& node = nodeFor(handle);
  std::vector<Edge> dependents;
  for (const std::shared_ptr<Node>& other : node.graph->nodes()) {
    const auto edge = std::ranges::find(other->dependencies, &node, &Edge::from);
    if (edge != other->dependencies.end()) {
      dependents.push_back({other.get(), edge->data});
    }
  }
  storeEdges(dependents, nodes, data, count);
}

void driver::cuGraphAddDependencies_v2(CUgraph handle, const CUgraphNode* from,
                                       const CUgraphNode* to, const CUgraphEdgeData* data,
                                       size_t count) {
  const std::shared_ptr<Graph> graph = graphFor(handle);
  const std::vector<Edge> sources = edgesFrom(from, data, count);
  const std::vector<Edge> targets = edgesFrom(to, nullptr, count);
  for (size_t index = 0; index < count; ++index) {
    graph->connect(sources[index], *targets[index].from);
  }
}

void driver::cuGraphRemoveDependencies_v2(CUgraph handle, const CUgraphNode* from,
                                          const CUgraphNode* to, const CUgraphEdgeData* /*data*/,
                                          size_t count) {
  const std::shared_ptr<Graph> graph = graphFor(handle);
  const std::vector<Edge> sources = edgesFrom(from, nullptr, count);
  const std::vector<Edge> targets = edgesFrom(to, nullptr, count);
  for (size_t index = 0; index < count; ++index) {
    graph->disconnect(*sources[index].from, *targets[index].from);
  }
}

void driver::cuGraphGetEdges(CUgraph graph, CUgraphNode* from, CUgraphNode* to, size_t* count) {
  driver::cuGraphGetEdges_v2(graph, from, to, nullptr, count);
}

void driver::cuGraphNodeGetDependencies(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  driver::cuGraphNodeGetDependencies_v2(node, nodes, nullptr, count);
}

void driver::cuGraphNodeGetDependentNodes(CUgraphNode node, CUgraphNode* nodes, size_t* count) {
  driver::cuGraphNodeGetDependentNodes_v2(node, nodes, nullptr, count);
}

void driver::cuGraphAddDependencies(CUgraph graph, const CUgraphNode* from, const CUgraphNode* to,
                                    size_t count) {
  driver::cuGraphAddDependencies_v2(graph, from, to, nullptr, count);
}

void driver::cuGraphRemoveDependencies(CUgraph graph, const CUgraphNode* from,
                                       const CUgraphNode* to, size_t count) {
  driver::cuGraphRemoveDependencies_v2(graph, from, to, nullptr, count);
}

void driver::cuGraphDebugDotPrint(CUgraph graph, const char* path, unsigned /*detail*/) {
  expect(path != nullptr);
  const std::string text = dotText(*graphFor(graph));
  const File file(open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
  if (!file || !file.write(text)) {
    fail(Status::OperatingSystem, "cannot write the graph to {}: {}", path, std::strerror(errno));
  }
}

void driver::cuGraphConditionalHandleCreate(CUgraphConditionalHandle* handle, CUgraph graph,
                                            CUcontext contextHandle, unsigned initialValue,
                                            unsigned flags) {
  expect(handle != nullptr && flags <= CU_GRAPH_COND_ASSIGN_DEFAULT);
  Context& context = contextFor(contextHandle);
  const auto condition = std::make_shared<Condition>(
      std::make_shared<DeviceBuffer>(context.device(), sizeof initialValue, MemoryKind::Device));
  if (flags == CU_GRAPH_COND_ASSIGN_DEFAULT) {
    condition->initialValue = initialValue;
  }
  context.runNow(Fill{{condition->word->address()}, {sizeof initialValue}});
  graphFor(graph)->conditions.push_back(condition);
  *handle = condition->word->address();
}

void driver::cuUserObjectCreate(CUuserObject* handle, void* argument, CUhostFn destroy,
                                unsigned count, unsigned flags) {
  expect(handle != nullptr && destroy != nullptr && count > 0 && count <= INT32_MAX &&
         flags == CU_USER_OBJECT_NO_DESTRUCTOR_SYNC);
  UserObject* object = handles<UserObject>().add(std::make_shared<UserObject>(destroy, argument));
  object->references = count;
  storeHandle(handle, object);
}

void driver::cuUserObjectRetain(CUuserObject handle, unsigned count) {
  userObjectFor(handle, count)->references += count;
}

void driver::cuUserObjectRelease(CUuserObject handle, unsigned count) {
  const std::shared_ptr<UserObject> object = userObjectFor(handle, count);
  expect(std::cmp_less_equal(count, object->references.load()));
  const int64_t left = object->references -= count;
  if (left == 0) {
    handles<UserObject>().remove(handle);
  }
}

void driver::cuGraphRetainUserObject(CUgraph graph, CUuserObject handle, unsigned count,
                                     unsigned flags) {
  expect(flags <= CU_GRAPH_USER_OBJECT_MOVE);
  const std::shared_ptr<Graph> owner = graphFor(graph);
  const std::shared_ptr<UserObject> object = userObjectFor(handle, count);
  if (flags == CU_GRAPH_USER_OBJECT_MOVE) {
    driver::cuUserObjectRelease(handle, count);
  }
  owner->userObjects.insert(owner->userObjects.end(), count, object);
}

void driver::cuGraphReleaseUserObject(CUgraph graph, CUuserObject handle, unsigned count) {
  std::vector<std::shared_ptr<UserObject>>& objects = graphFor(graph)->userObjects;
  const auto matching = std::ranges::partition(
      objects, [&](const auto& object) { return handleTo<CUuserObject>(object.get()) != handle; });
  expect(count > 0 && count <= matching.size());
  objects.resize(objects.size() - count);
}

/// A graph's memory is given back as soon as nothing holds it.
NO_EFFECT void driver::cuDeviceGraphMemTrim(CUdevice device) { visibleDevice(device); }

void driver::cuDeviceGetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute,
                                          void* value) {
  expect(attribute >= 0 && attribute <= CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
  const Gauge& gauge = graphMemoryGauge(visibleDevice(device));
  const bool high = attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH ||
                    attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH;
  pointee(static_cast<uint64_t*>(value)) = high ? gauge.high() : gauge.current();
}

void driver::cuDeviceSetGraphMemAttribute(CUdevice device, CUgraphMem_attribute attribute,
                                          void* value) {
  expect(attribute == CU_GRAPH_MEM_ATTR_USED_MEM_HIGH ||
         attribute == CU_GRAPH_MEM_ATTR_RESERVED_MEM_HIGH);
  expect(pointee(static_cast<uint64_t*>(value)) == 0);
  graphMemoryGauge(visibleDevice(device)).resetHigh();
}

}  // namespace anywarp
