// The graph calls whose parameters differ from the driver's.
#include <bit>

#include "api/abi_cast.h"
#include "api/cudart/copy.h"
#include "api/driver/graph.h"
#include "runtime/memory/array.h"

namespace anywarp {
namespace {

using namespace api;

Operation checked(CopyOperation copy) {
  checkCopy(copy);
  return copy;
}

void describeEnd(const CopyEnd& end, uint64_t unit, cudaArray_t& array, cudaPos& at,
                 cudaPitchedPtr& pointer) {
  array = handleTo<cudaArray_t>(end.array.get());
  at = {end.array ? end.xBytes / unit : end.xBytes, end.y, end.z};
  pointer = {pointerTo(end.base), end.pitch, end.pitch, end.rows};
}

cudaMemcpyKind directionOf(const CopyOperation& copy) {
  if (copy.source.side == Side::Either || copy.destination.side == Side::Either) {
    return cudaMemcpyDefault;
  }
  if (copy.source.side == Side::Host) {
    return copy.destination.side == Side::Host ? cudaMemcpyHostToHost : cudaMemcpyHostToDevice;
  }
  return copy.destination.side == Side::Host ? cudaMemcpyDeviceToHost : cudaMemcpyDeviceToDevice;
}

#if CUDART_VERSION >= 12000
/// The driver's structs are the runtime's with a context at the end, but for a copy's.
CUgraphNodeParams driverParameters(const cudaGraphNodeParams& parameters) {
  auto converted = std::bit_cast<CUgraphNodeParams>(parameters);
  if (parameters.type == cudaGraphNodeTypeMemcpy) {
    converted.memcpy = {.copyParams = describe(cudart::copyFrom(parameters.memcpy.copyParams))};
  } else if (parameters.type == cudaGraphNodeTypeKernel) {
    expect(parameters.kernel.func != nullptr, Status::InvalidFunction);
  }
  return converted;
}

void addAnyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                const cudaGraphEdgeData* data, size_t count, cudaGraphNodeParams* parameters) {
  CUgraphNodeParams converted = driverParameters(pointee(parameters));
  driver::cuGraphAddNode_v2(node, graph, dependencies, abiCast<const CUgraphEdgeData*>(data), count,
                            &converted);
  if (parameters->type == cudaGraphNodeTypeMemAlloc) {
    parameters->alloc.dptr = pointerTo(converted.alloc.dptr);
  } else if (parameters->type == cudaGraphNodeTypeConditional) {
    parameters->conditional.phGraph_out = converted.conditional.phGraph_out;
  }
}
#endif

}  // namespace

#if CUDART_VERSION / 1000 == 12
void cudart::cudaGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              size_t count, cudaGraphNodeParams* parameters) {
  addAnyNode(node, graph, dependencies, nullptr, count, parameters);
}

void cudart::cudaGraphAddNode_v2(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                 const cudaGraphEdgeData* data, size_t count,
                                 cudaGraphNodeParams* parameters) {
  addAnyNode(node, graph, dependencies, data, count, parameters);
}
#elif CUDART_VERSION >= 13000
void cudart::cudaGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                              const cudaGraphEdgeData* data, size_t count,
                              cudaGraphNodeParams* parameters) {
  addAnyNode(node, graph, dependencies, data, count, parameters);
}
#endif

#if CUDART_VERSION >= 12000
void cudart::cudaGraphNodeSetParams(CUgraphNode node, cudaGraphNodeParams* parameters) {
  CUgraphNodeParams converted = driverParameters(pointee(parameters));
  driver::cuGraphNodeSetParams(node, &converted);
}

void cudart::cudaGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        cudaGraphNodeParams* parameters) {
  CUgraphNodeParams converted = driverParameters(pointee(parameters));
  driver::cuGraphExecNodeSetParams(executable, node, &converted);
}

void cudart::cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, CUgraph graph,
                                              unsigned initialValue, unsigned flags) {
  driver::cuGraphConditionalHandleCreate(abiCast<CUgraphConditionalHandle*>(handle), graph, nullptr,
                                         initialValue, flags);
}
#endif

void cudart::cudaGraphAddMemsetNode(CUgraphNode* node, CUgraph graph,
                                    const CUgraphNode* dependencies, size_t count,
                                    const cudaMemsetParams* parameters) {
  driver::cuGraphAddMemsetNode(node, graph, dependencies, count,
                               abiCast<const CUDA_MEMSET_NODE_PARAMS*>(parameters), nullptr);
}

void cudart::cudaGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                              const cudaMemsetParams* parameters) {
  driver::cuGraphExecMemsetNodeSetParams(
      executable, node, abiCast<const CUDA_MEMSET_NODE_PARAMS*>(parameters), nullptr);
}

void cudart::cudaGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph,
                                    const CUgraphNode* dependencies, size_t count,
                                    const cudaMemcpy3DParms* parameters) {
  addNode(node, graph, dependencies, count, checked(copyFrom(pointee(parameters))));
}

void cudart::cudaGraphMemcpyNodeSetParams(CUgraphNode node, const cudaMemcpy3DParms* parameters) {
  setOperation(node, checked(copyFrom(pointee(parameters))));
}

void cudart::cudaGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                              const cudaMemcpy3DParms* parameters) {
  setOperation(executable, node, checked(copyFrom(pointee(parameters))));
}

void cudart::cudaGraphMemcpyNodeGetParams(CUgraphNode node, cudaMemcpy3DParms* parameters) {
  const auto& copy = operationOf<CopyOperation>(node);
  const uint64_t unit = unitBytes(copy);
  cudaMemcpy3DParms& p = pointee(parameters);
  describeEnd(copy.source, unit, p.srcArray, p.srcPos, p.srcPtr);
  describeEnd(copy.destination, unit, p.dstArray, p.dstPos, p.dstPtr);
  p.extent = {copy.extent.rowBytes / unit, copy.extent.rows, copy.extent.slices};
  p.kind = directionOf(copy);
}

void cudart::cudaGraphAddMemcpyNode1D(CUgraphNode* node, CUgraph graph,
                                      const CUgraphNode* dependencies, size_t count, void* to,
                                      const void* from, size_t bytes, cudaMemcpyKind kind) {
  addNode(node, graph, dependencies, count, checked(linearCopy(to, from, bytes, kind)));
}

void cudart::cudaGraphMemcpyNodeSetParams1D(CUgraphNode node, void* to, const void* from,
                                            size_t bytes, cudaMemcpyKind kind) {
  setOperation(node, checked(linearCopy(to, from, bytes, kind)));
}

void cudart::cudaGraphExecMemcpyNodeSetParams1D(CUgraphExec executable, CUgraphNode node, void* to,
                                                const void* from, size_t bytes,
                                                cudaMemcpyKind kind) {
  setOperation(executable, node, checked(linearCopy(to, from, bytes, kind)));
}

void cudart::cudaGraphAddMemcpyNodeToSymbol(CUgraphNode* node, CUgraph graph,
                                            const CUgraphNode* dependencies, size_t count,
                                            const void* symbol, const void* from, size_t bytes,
                                            size_t offset, cudaMemcpyKind kind) {
  addNode(node, graph, dependencies, count,
          checked(copyToSymbol(symbol, from, bytes, offset, kind)));
}

void cudart::cudaGraphMemcpyNodeSetParamsToSymbol(CUgraphNode node, const void* symbol,
                                                  const void* from, size_t bytes, size_t offset,
                                                  cudaMemcpyKind kind) {
  setOperation(node, checked(copyToSymbol(symbol, from, bytes, offset, kind)));
}

void cudart::cudaGraphExecMemcpyNodeSetParamsToSymbol(CUgraphExec executable, CUgraphNode node,
                                                      const void* symbol, const void* from,
                                                      size_t bytes, size_t offset,
                                                      cudaMemcpyKind kind) {
  setOperation(executable, node, checked(copyToSymbol(symbol, from, bytes, offset, kind)));
}

void cudart::cudaGraphAddMemcpyNodeFromSymbol(CUgraphNode* node, CUgraph graph,
                                              const CUgraphNode* dependencies, size_t count,
                                              void* to, const void* symbol, size_t bytes,
                                              size_t offset, cudaMemcpyKind kind) {
  addNode(node, graph, dependencies, count,
          checked(copyFromSymbol(to, symbol, bytes, offset, kind)));
}

void cudart::cudaGraphMemcpyNodeSetParamsFromSymbol(CUgraphNode node, void* to, const void* symbol,
                                                    size_t bytes, size_t offset,
                                                    cudaMemcpyKind kind) {
  setOperation(node, checked(copyFromSymbol(to, symbol, bytes, offset, kind)));
}

void cudart::cudaGraphExecMemcpyNodeSetParamsFromSymbol(CUgraphExec executable, CUgraphNode node,
                                                        void* to, const void* symbol, size_t bytes,
                                                        size_t offset, cudaMemcpyKind kind) {
  setOperation(executable, node, checked(copyFromSymbol(to, symbol, bytes, offset, kind)));
}

}  // namespace anywarp
