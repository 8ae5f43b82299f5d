#include "runtime/graph/dot.h"

#include <array>

#include "runtime/code/module.h"

namespace anywarp {
namespace {

/// In the order of Operation's alternatives.
constexpr std::array<std::string_view, std::variant_size_v<Operation>> kKindNames{
    "empty",
    "kernel",
    "copy",
    "fill",
    "host",
    "graph",
    "wait for event",
    "record event",
    "allocate",
    "free",
    "memory operations",
    "conditional",
    "library call"};

std::string label(const Operation& operation) {
  std::string text(kKindNames[operation.index()]);
  if (const auto* kernel = std::get_if<KernelOperation>(&operation)) {
    // A PTX name has no character that needs escaping.
    text += formatted("\\n{}\\n{} blocks of {} threads", kernel->function->kernel().name(),
                      kernel->launch.grid.count(), kernel->launch.block.count());
  }
  return text;
}

void appendNodes(const Graph& graph, std::string& text) {
  for (const std::shared_ptr<Node>& node : graph.nodes()) {
    text += formatted("n{} [label=\"{}\"];\n", node->id, label(node->operation));
    for (const Edge& edge : node->dependencies) {
      text += formatted("n{} -> n{};\n", edge.from->id, node->id);
    }
    for (int index = 0; const std::shared_ptr<Graph>& nested : nestedGraphs(node->operation)) {
      text += formatted("subgraph cluster_{0}_{1} {{\nlabel=\"graph {1} of n{0}\";\n", node->id,
                        index++);
      appendNodes(*nested, text);
      text += "}\n";
    }
  }
}

}  // namespace

std::string dotText(const Graph& graph) {
  std::string text = "digraph work {\n";
  appendNodes(graph, text);
  return text + "}\n";
}

}  // namespace anywarp
