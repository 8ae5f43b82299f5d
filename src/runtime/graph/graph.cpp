#include "runtime/graph/graph.h"

#include <algorithm>
#include <queue>
#include <unordered_map>

#include "runtime/handles.h"

namespace anywarp {
namespace {

constinit std::atomic<uint64_t> lastNodeId = 0;

void publishNode(const std::shared_ptr<Node>& node) {
  handles<Node>().add(node);
  for (const std::shared_ptr<Graph>& nested : nestedGraphs(node->operation)) {
    Graph::publish(nested);
  }
}

void withdrawNode(Node& node) {
  for (const std::shared_ptr<Graph>& nested : nestedGraphs(node.operation)) {
    nested->withdraw();
  }
  handles<Node>().remove(&node);
}

}  // namespace

std::shared_ptr<Graph> Graph::create() {
  auto graph = std::make_shared<Graph>();
  publish(graph);
  return graph;
}

Node& Graph::add(Operation operation, std::span<const Edge> dependencies) {
  auto node = std::make_shared<Node>(
      Node{.graph = this, .id = ++lastNodeId, .operation = std::move(operation)});
  for (const Edge& edge : dependencies) {
    connect(edge, *node);
  }
  for (const std::shared_ptr<Graph>& graph : nestedGraphs(node->operation)) {
    graph->parent = this;
  }
  if (published_) {
    publishNode(node);
  }
  return *nodes_.emplace_back(std::move(node));
}

void Graph::replace(Node& node, Operation operation) {
  expect(operation.index() == node.operation.index());
  for (const std::shared_ptr<Graph>& graph : nestedGraphs(node.operation)) {
    graph->withdraw();
  }
  node.operation = std::move(operation);
  for (const std::shared_ptr<Graph>& graph : nestedGraphs(node.operation)) {
    graph->parent = this;
    if (published_) {
      publish(graph);
    }
  }
}

void Graph::remove(Node& node) {
  expect(!beingCaptured, Status::IllegalState);
  for (const std::shared_ptr<Node>& other : nodes_) {
    std::erase_if(other->dependencies, [&](const Edge& edge) { return edge.from == &node; });
  }
  withdrawNode(node);
  std::erase_if(nodes_, [&](const std::shared_ptr<Node>& other) { return other.get() == &node; });
}

void Graph::connect(Edge edge, Node& to) {
  expect(edge.from->graph == this && to.graph == this && edge.from != &to);
  expect(std::ranges::count(to.dependencies, edge.from, &Edge::from) == 0);
  to.dependencies.push_back(edge);
}

void Graph::disconnect(const Node& from, Node& to) {
  expect(to.graph == this);
  expect(std::erase_if(to.dependencies, [&](const Edge& edge) { return edge.from == &from; }) > 0);
}

std::shared_ptr<Graph> Graph::clone() const {
  auto copy = std::make_shared<Graph>();
  copy->conditions = conditions;
  copy->userObjects = userObjects;
  std::unordered_map<const Node*, Node*> copies;
  for (const std::shared_ptr<Node>& node : nodes_) {
    Operation operation = node->operation;
    for (std::shared_ptr<Graph>& graph : nestedGraphs(operation)) {
      graph = graph->clone();
    }
    Node& added = copy->add(std::move(operation), {});
    added.original = node->id;
    added.enabled = node->enabled;
    copies.emplace(node.get(), &added);
  }
  for (const std::shared_ptr<Node>& node : nodes_) {
    for (const Edge& edge : node->dependencies) {
      copies[node.get()]->dependencies.push_back({copies[edge.from], edge.data});
    }
  }
  return copy;
}

void Graph::publish(const std::shared_ptr<Graph>& graph) {
  graph->published_ = true;
  handles<Graph>().add(graph);
  std::ranges::for_each(graph->nodes_, publishNode);
}

void Graph::withdraw() {
  published_ = false;
  for (const std::shared_ptr<Node>& node : nodes_) {
    withdrawNode(*node);
  }
  handles<Graph>().remove(this);
}

std::vector<Node*> Graph::schedule() const {
  std::unordered_map<const Node*, std::vector<size_t>> dependents;
  std::vector<size_t> waitingFor(nodes_.size());
  std::priority_queue<size_t, std::vector<size_t>, std::greater<>> ready;
  for (size_t index = 0; index < nodes_.size(); ++index) {
    waitingFor[index] = nodes_[index]->dependencies.size();
    for (const Edge& edge : nodes_[index]->dependencies) {
      dependents[edge.from].push_back(index);
    }
    if (waitingFor[index] == 0) {
      ready.push(index);
    }
  }
  std::vector<Node*> order;
  while (!ready.empty()) {
    order.push_back(nodes_[ready.top()].get());
    ready.pop();
    for (const size_t dependent : dependents[order.back()]) {
      if (--waitingFor[dependent] == 0) {
        ready.push(dependent);
      }
    }
  }
  if (order.size() != nodes_.size()) {
    fail(Status::InvalidValue, "the graph's dependencies form a cycle");
  }
  return order;
}

std::unordered_set<const Node*> ancestors(std::span<const Edge> dependencies) {
  std::unordered_set<const Node*> found;
  std::vector<Edge> pending(dependencies.begin(), dependencies.end());
  while (!pending.empty()) {
    const Node* node = pending.back().from;
    pending.pop_back();
    if (found.insert(node).second) {
      pending.insert(pending.end(), node->dependencies.begin(), node->dependencies.end());
    }
  }
  return found;
}

std::span<std::shared_ptr<Graph>> nestedGraphs(Operation& operation) {
  if (auto* child = std::get_if<ChildGraphOperation>(&operation)) {
    return {&child->graph, 1};
  }
  if (auto* conditional = std::get_if<ConditionalOperation>(&operation)) {
    return conditional->bodies;
  }
  return {};
}

}  // namespace anywarp
