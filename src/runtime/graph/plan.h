// Turns operations into a queue's commands.
#pragma once

#include <memory>
#include <vector>

#include "runtime/graph/graph.h"

namespace anywarp {

class Context;
class Stream;

/// A graph's work in one order that its dependencies allow. Each kernel already takes every core,
/// so running branches side by side would gain nothing. It never changes, so that a conditional
/// node can still read it while the program updates the graph.
class Plan {
 public:
  explicit Plan(Graph& graph);

  /// Whether it would allocate memory that is still live.
  bool reallocates() const;
  void submit(Context& context, const std::shared_ptr<Queue>& queue) const;

 private:
  struct Step {
    Operation operation;
    std::vector<std::shared_ptr<const Plan>> bodies;  // of a conditional
  };

  void append(Graph& graph);

  std::vector<Step> steps_;
  std::vector<std::shared_ptr<const void>> kept_;  // the conditions and user objects
};

/// Captures the operation, or else submits it. It must hold no graph.
void enqueue(Stream& stream, Operation operation);

}  // namespace anywarp
