// Instantiating, updating and launching graphs.
#include "api/coverage.h"
#include "api/driver/graph.h"

namespace anywarp {
namespace {

using namespace api;

CUgraphExecUpdateResult resultFor(GraphMismatch::Kind kind) {
  switch (kind) {
    case GraphMismatch::Kind::Topology:
      return CU_GRAPH_EXEC_UPDATE_ERROR_TOPOLOGY_CHANGED;
    case GraphMismatch::Kind::NodeType:
      return CU_GRAPH_EXEC_UPDATE_ERROR_NODE_TYPE_CHANGED;
    case GraphMismatch::Kind::Parameters:
      break;
  }
  return CU_GRAPH_EXEC_UPDATE_ERROR_PARAMETERS_CHANGED;
}

}  // namespace

void driver::cuGraphInstantiateWithFlags(CUgraphExec* handle, CUgraph graph,
                                         unsigned long long flags) {
  pointee(handle) = nullptr;
  expect(flags < 2 * CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY);
  if ((flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) != 0) {
    fail(Status::NotSupported, "graphs cannot be launched from kernels");
  }
  const bool freesOnLaunch = (flags & CUDA_GRAPH_INSTANTIATE_FLAG_AUTO_FREE_ON_LAUNCH) != 0;
  storeHandle(handle, handles<Executable>().add(
                          std::make_shared<Executable>(*graphFor(graph), flags, freesOnLaunch)));
}

void driver::cuGraphInstantiateWithParams(CUgraphExec* handle, CUgraph graph,
                                          CUDA_GRAPH_INSTANTIATE_PARAMS* parameters) {
  pointee(parameters).hErrNode_out = nullptr;
  parameters->result_out = CUDA_GRAPH_INSTANTIATE_ERROR;
  driver::cuGraphInstantiateWithFlags(handle, graph, parameters->flags);
  parameters->result_out = CUDA_GRAPH_INSTANTIATE_SUCCESS;
}

void driver::cuGraphInstantiate_v2(CUgraphExec* handle, CUgraph graph, CUgraphNode* failedNode,
                                   char* log, size_t capacity) {
  storeIfWanted(failedNode, nullptr);
  storeIfWanted(capacity > 0 ? log : nullptr, '\0');
  driver::cuGraphInstantiateWithFlags(handle, graph, 0);
}

void driver::cuGraphExecDestroy(CUgraphExec handle) {
  expect(handles<Executable>().remove(handle) != nullptr);
}

void driver::cuGraphExecGetFlags(CUgraphExec handle, cuuint64_t* flags) {
  pointee(flags) = executableFor(handle)->flags() & ~CUDA_GRAPH_INSTANTIATE_FLAG_UPLOAD;
}

/// An instantiated graph is ready to run.
NO_EFFECT void driver::cuGraphUpload(CUgraphExec handle, CUstream stream) {
  executableFor(handle);
  streamFor(stream);
}

void driver::cuGraphLaunch(CUgraphExec handle, CUstream stream) {
  executableFor(handle)->launch(*streamFor(stream));
}

void driver::cuGraphExecUpdate_v2(CUgraphExec handle, CUgraph graph,
                                  CUgraphExecUpdateResultInfo* info) {
  pointee(info) = {CU_GRAPH_EXEC_UPDATE_ERROR};
  if (const auto mismatch = executableFor(handle)->update(*graphFor(graph))) {
    *info = {resultFor(mismatch->kind), handleTo<CUgraphNode>(mismatch->node),
             handleTo<CUgraphNode>(mismatch->dependency)};
    reject(Status::GraphUpdateFailed);
  }
  *info = {CU_GRAPH_EXEC_UPDATE_SUCCESS};
}

void driver::cuGraphExecUpdate(CUgraphExec handle, CUgraph graph, CUgraphNode* failedNode,
                               CUgraphExecUpdateResult* result) {
  CUgraphExecUpdateResultInfo info{};
  const auto report = [&] {
    storeIfWanted(failedNode, info.errorNode);
    storeIfWanted(result, info.result);
  };
  try {
    driver::cuGraphExecUpdate_v2(handle, graph, &info);
  } catch (const Error&) {
    report();
    throw;
  }
  report();
}

void driver::cuGraphNodeSetEnabled(CUgraphExec handle, CUgraphNode node, unsigned enabled) {
  executableFor(handle)->setEnabled(nodeFor(node), enabled != 0);
}

void driver::cuGraphNodeGetEnabled(CUgraphExec handle, CUgraphNode node, unsigned* enabled) {
  pointee(enabled) = executableFor(handle)->enabled(nodeFor(node));
}

}  // namespace anywarp
