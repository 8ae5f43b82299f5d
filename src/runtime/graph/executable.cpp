#include "runtime/graph/executable.h"

#include <utility>

#include "runtime/graph/capture.h"
#include "runtime/rejection.h"
#include "runtime/stream.h"

namespace anywarp {
namespace {

using Mismatch = std::optional<GraphMismatch>;
using Kind = GraphMismatch::Kind;

Mismatch compare(const Graph& ours, const Graph& theirs);

Mismatch compareOperations(Operation& ours, Operation& theirs, const Node* node) {
  if (ours.index() != theirs.index()) {
    return GraphMismatch{Kind::NodeType, node};
  }
  const auto ourGraphs = nestedGraphs(ours);
  const auto theirGraphs = nestedGraphs(theirs);
  if (ourGraphs.size() != theirGraphs.size()) {
    return GraphMismatch{Kind::Parameters, node};
  }
  for (size_t index = 0; index < ourGraphs.size(); ++index) {
    if (const Mismatch mismatch = compare(*ourGraphs[index], *theirGraphs[index])) {
      return mismatch;
    }
  }
  return std::nullopt;
}

/// Nodes are paired in the order in which they were added, and so are their dependencies.
Mismatch compare(const Graph& ours, const Graph& theirs) {
  if (ours.nodes().size() != theirs.nodes().size()) {
    return GraphMismatch{};
  }
  std::unordered_map<const Node*, Node*> partners;
  for (size_t index = 0; index < ours.nodes().size(); ++index) {
    partners.emplace(theirs.nodes()[index].get(), ours.nodes()[index].get());
  }
  for (const std::shared_ptr<Node>& node : theirs.nodes()) {
    Node& partner = *partners[node.get()];
    if (node->dependencies.size() != partner.dependencies.size()) {
      return GraphMismatch{Kind::Topology, node.get()};
    }
    for (size_t index = 0; index < node->dependencies.size(); ++index) {
      const Node* dependency = node->dependencies[index].from;
      if (partners[dependency] != partner.dependencies[index].from) {
        return GraphMismatch{Kind::Topology, node.get(), dependency};
      }
    }
    if (const Mismatch mismatch =
            compareOperations(partner.operation, node->operation, node.get())) {
      return mismatch;
    }
  }
  return std::nullopt;
}

void assign(Graph& ours, const Graph& theirs);

/// Our nested graphs stay, so that their nodes keep their names.
void assignOperation(Operation& ours, Operation theirs) {
  const auto ourGraphs = nestedGraphs(ours);
  const auto theirGraphs = nestedGraphs(theirs);
  for (size_t index = 0; index < ourGraphs.size(); ++index) {
    assign(*ourGraphs[index], *theirGraphs[index]);
    theirGraphs[index] = ourGraphs[index];
  }
  ours = std::move(theirs);
}

void assign(Graph& ours, const Graph& theirs) {
  ours.conditions = theirs.conditions;
  ours.userObjects = theirs.userObjects;
  for (size_t index = 0; index < ours.nodes().size(); ++index) {
    assignOperation(ours.nodes()[index]->operation, theirs.nodes()[index]->operation);
  }
}

/// The body of a conditional is submitted from a host function, where nothing may fail.
void checkBodies(const Graph& graph, bool inBody) {
  for (const std::shared_ptr<Node>& node : graph.nodes()) {
    Operation& operation = node->operation;
    if (inBody && (std::holds_alternative<WaitEventOperation>(operation) ||
                   std::holds_alternative<RecordEventOperation>(operation) ||
                   std::holds_alternative<AllocateOperation>(operation) ||
                   std::holds_alternative<FreeOperation>(operation))) {
      fail(Status::NotSupported, "a conditional node's body cannot hold event or memory nodes");
    }
    for (const std::shared_ptr<Graph>& nested : nestedGraphs(operation)) {
      checkBodies(*nested, inBody || std::holds_alternative<ConditionalOperation>(operation));
    }
  }
}

}  // namespace

Executable::Executable(const Graph& graph, uint64_t flags, bool freesOnLaunch)
    : flags_(flags), freesOnLaunch_(freesOnLaunch), graph_(graph.clone()) {
  checkBodies(*graph_, /*inBody=*/false);
  index(*graph_);
  plan_ = std::make_shared<Plan>(*graph_);
}

Executable::~Executable() { discardPlan(); }

void Executable::index(const Graph& graph) {
  for (const std::shared_ptr<Node>& node : graph.nodes()) {
    byOriginal_.emplace(node->original, node.get());
    for (const std::shared_ptr<Graph>& nested : nestedGraphs(node->operation)) {
      index(*nested);
    }
  }
}

Node& Executable::nodeFor(const Node& original) {
  const auto found = byOriginal_.find(original.id);
  expect(found != byOriginal_.end());
  return *found->second;
}

void Executable::discardPlan() {
  if (plan_) {
    lastLaunch_.keepAlive(std::exchange(plan_, nullptr));
  }
}

void Executable::launch(Stream& stream) {
  forbidDuringCapture(stream);
  const std::scoped_lock lock(mutex_);
  if (!plan_) {
    plan_ = std::make_shared<Plan>(*graph_);
  }
  if (!freesOnLaunch_ && plan_->reallocates()) {
    fail(Status::InvalidValue,
         "the graph allocates memory that its last launch left allocated. Free it, or instantiate "
         "the graph with cudaGraphInstantiateFlagAutoFreeOnLaunch.");
  }
  const std::shared_ptr<Queue>& queue = stream.prepare();
  if (lastLaunch_.queue != queue && !lastLaunch_.reached()) {
    queue->submit(WaitFor{lastLaunch_.queue, lastLaunch_.ticket});
  }
  plan_->submit(stream.context(), queue);
  lastLaunch_ = Marker::endOf(queue);
}

void Executable::setOperation(const Node& original, Operation operation) {
  const std::scoped_lock lock(mutex_);
  Node& node = nodeFor(original);
  expect(!compareOperations(node.operation, operation, nullptr));
  discardPlan();
  assignOperation(node.operation, std::move(operation));
}

void Executable::setEnabled(const Node& original, bool enabled) {
  const std::scoped_lock lock(mutex_);
  Node& node = nodeFor(original);
  expect(std::holds_alternative<KernelOperation>(node.operation) ||
         std::holds_alternative<CopyOperation>(node.operation) ||
         std::holds_alternative<Fill>(node.operation));
  discardPlan();
  node.enabled = enabled;
}

bool Executable::enabled(const Node& original) {
  const std::scoped_lock lock(mutex_);
  return nodeFor(original).enabled;
}

std::optional<GraphMismatch> Executable::update(const Graph& graph) {
  const std::scoped_lock lock(mutex_);
  const Mismatch mismatch = compare(*graph_, graph);
  if (!mismatch) {
    discardPlan();
    assign(*graph_, graph);
  }
  return mismatch;
}

}  // namespace anywarp
