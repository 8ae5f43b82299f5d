#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>

#include "runtime/graph/plan.h"
#include "runtime/marker.h"

namespace anywarp {

/// Why one graph cannot update another's executable.
struct GraphMismatch {
  enum class Kind { Topology, NodeType, Parameters };

  Kind kind = Kind::Topology;
  const Node* node = nullptr;  // in the new graph
  const Node* dependency = nullptr;
};

/// A snapshot of a graph that can be launched: the API's CUgraphExec. Its nodes are named by those
/// of the graph that it was made from. A change affects only later launches.
class Executable {
 public:
  Executable(const Graph& graph, uint64_t flags, bool freesOnLaunch);
  Executable(const Executable&) = delete;
  Executable& operator=(const Executable&) = delete;
  ~Executable();

  uint64_t flags() const { return flags_; }

  /// Comes after the previous launch, in whichever stream that was.
  void launch(Stream& stream);

  void setOperation(const Node& original, Operation operation);
  void setEnabled(const Node& original, bool enabled);
  bool enabled(const Node& original);
  /// Takes the operations of a graph of the same shape, or else changes nothing.
  std::optional<GraphMismatch> update(const Graph& graph);

 private:
  void index(const Graph& graph);
  Node& nodeFor(const Node& original);
  /// Launches in flight keep what they use.
  void discardPlan();

  uint64_t flags_;
  bool freesOnLaunch_;
  std::mutex mutex_;
  std::shared_ptr<Graph> graph_;
  std::unordered_map<uint64_t, Node*> byOriginal_;
  std::shared_ptr<const Plan> plan_;  // null after a change
  Marker lastLaunch_;
};

}  // namespace anywarp
