#pragma once

#include <atomic>
#include <memory>
#include <span>
#include <unordered_set>
#include <vector>

#include "runtime/graph/operation.h"

namespace anywarp {

/// Something of the program's that graphs keep alive.
class UserObject {
 public:
  UserObject(void (*destroy)(void*), void* argument) : destroy_(destroy), argument_(argument) {}
  UserObject(const UserObject&) = delete;
  UserObject& operator=(const UserObject&) = delete;
  ~UserObject() { destroy_(argument_); }

  /// The program's references. It has a handle while there are any.
  std::atomic<int64_t> references = 0;

 private:
  void (*destroy_)(void*);
  void* argument_;
};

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
  ~Graph() = default;

  /// Makes a graph that has a handle.
  static std::shared_ptr<Graph> create();

  /// In the order in which they were added.
  const std::vector<std::shared_ptr<Node>>& nodes() const { return nodes_; }
  Node& add(Operation operation, std::span<const Edge> dependencies);
  void remove(Node& node);
  /// Gives a node another operation of the same kind.
  void replace(Node& node, Operation operation);
  void connect(Edge edge, Node& to);
  void disconnect(const Node& from, Node& to);

  /// Copies nested graphs too. The copy has no handles until it is published.
  std::shared_ptr<Graph> clone() const;
  static void publish(const std::shared_ptr<Graph>& graph);
  /// Withdraws the handles to the graph and all that it holds.
  void withdraw();

  /// Every node after its dependencies, and otherwise as added. Throws if there is a cycle.
  std::vector<Node*> schedule() const;

  /// The graph whose node holds this one, if any.
  Graph* parent = nullptr;
  /// While streams add to it, nothing may be removed.
  bool beingCaptured = false;
  /// The conditions made for this graph.
  std::vector<std::shared_ptr<Condition>> conditions;
  /// Each entry is one reference.
  std::vector<std::shared_ptr<UserObject>> userObjects;

 private:
  std::vector<std::shared_ptr<Node>> nodes_;
  bool published_ = false;
};

/// The nodes that a node with these dependencies comes after.
std::unordered_set<const Node*> ancestors(std::span<const Edge> dependencies);

/// The graphs that an operation holds.
std::span<std::shared_ptr<Graph>> nestedGraphs(Operation& operation);

}  // namespace anywarp
