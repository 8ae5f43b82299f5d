#pragma once

#include "api/objects.h"
#include "runtime/graph/executable.h"

namespace anywarp::api {

inline std::shared_ptr<Graph> graphFor(CUgraph handle) {
  return handles<Graph>().get(handle, Status::InvalidValue);
}

/// The node's graph keeps it alive.
inline Node& nodeFor(CUgraphNode handle) {
  return *handles<Node>().get(handle, Status::InvalidValue);
}

inline std::shared_ptr<Executable> executableFor(CUgraphExec handle) {
  return handles<Executable>().get(handle, Status::InvalidValue);
}

template <typename Kind>
Kind& operationOf(CUgraphNode handle) {
  return pointee(std::get_if<Kind>(&nodeFor(handle).operation));
}

/// `data` may be null.
std::vector<Edge> edgesFrom(const CUgraphNode* nodes, const CUgraphEdgeData* data, size_t count);

void addNode(CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies, size_t count,
             Operation operation);
void setOperation(CUgraphNode node, Operation operation);
void setOperation(CUgraphExec executable, CUgraphNode node, Operation operation);

}  // namespace anywarp::api
