#pragma once

#include <string>

#include "runtime/graph/graph.h"

namespace anywarp {

/// The graph in Graphviz's language.
std::string dotText(const Graph& graph);

}  // namespace anywarp
