#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "runtime/graph/operation.h"

namespace anywarp {

class UserObject;

/// Ports and kinds let a kernel start early. We start it late, which they allow, and keep them only
/// to be read back.
using EdgeData = uint64_t;

struct Node;

struct Edge {
  Node* from = nullptr;
  EdgeData data = 0;
};

struct Node {
  Graph* graph = nullptr;
  uint64_t id = 0;        // never reused
  uint64_t original = 0;  // the id of the node that this one is a clone of
  Operation operation;
  std::vector<Edge> dependencies;
  bool enabled = true;
};

/// As in CUDA, one thread at a time may use a graph.
class Graph {
 public:
  Graph() = default;
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph();

  /// Makes a graph that has a handle.
  static std::shared_ptr<Graph> create();

  /// In the order in which they were added.
  const std::vector<std::shared_ptr<Node>>& nodes() const { return nodes_; }
  Node& add(Operation operation, std::span<const Edge> dependencies);
  void remove(Node& node);
  void connect(Edge edge, Node& to);
  void disconnect(const Node& from, Node& to);

  /// Copies nested graphs too. The copy has no handles until it is published.
  std::shared_ptr<Graph> clone() const;
  static void publish(const std::shared_ptr<Graph>& graph);
  /// Withdraws the handles to the graph and all that it holds.
  void withdraw();

  /// Every node after its dependencies, and otherwise as added. Throws if there is a cycle.
  std::vector<Node*> schedule() const;

  /// A node holds it, so the program may not destroy it.
  bool nested = false;
  /// The conditions made for this graph.
  std::vector<std::shared_ptr<Condition>> conditions;
  /// Each entry is one reference.
  std::vector<std::shared_ptr<UserObject>> userObjects;

 private:
  std::vector<std::shared_ptr<Node>> nodes_;
  bool published_ = false;
};

/// The graphs that an operation holds.
std::span<std::shared_ptr<Graph>> nestedGraphs(Operation& operation);

}  // namespace anywarp
