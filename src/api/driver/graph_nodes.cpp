// Adding nodes of each kind, and reading and changing their parameters.
#include <algorithm>
#include <bit>

#include "api/call.h"
#include "api/driver/attribute_value.h"
#include "api/driver/copy.h"
#include "api/driver/graph.h"
#include "api/driver/launch.h"
#include "api/driver/memory/location.h"
#include "api/driver/stream_values.h"
#include "runtime/code/module.h"
#include "runtime/event.h"
#include "runtime/graph/graph_memory.h"

namespace anywarp {
namespace {

using namespace api;

// Several versions of each struct begin with the same members.

Operation kernelFrom(const auto& p) {
  const LaunchShape shape{{p.gridDimX, p.gridDimY, p.gridDimZ},
                          {p.blockDimX, p.blockDimY, p.blockDimZ},
                          p.sharedMemBytes};
  KernelCall call{p.func, shape, p.kernelParams, p.extra};
  if constexpr (requires { p.kern; }) {
    if (p.func == nullptr) {
      call.function = p.kern;
      return prepareKernel(call, contextFor(p.ctx));
    }
  }
  return prepareKernel(call, currentContext());
}

template <typename Parameters>
void storeKernel(CUgraphNode node, Parameters* output) {
  auto& kernel = operationOf<KernelOperation>(node);
  Launch& launch = kernel.launch;
  kernel.parameterPointers.clear();
  for (const ptx::ParameterLayout& layout : kernel.function->kernel().signature().parameters) {
    kernel.parameterPointers.push_back(launch.parameters.data() + layout.offset);
  }
  const Dim3 grid = shapeOfLaunch(*kernel.function, launch).grid;
  const bool fromRuntime = currentCall().api == Api::Runtime;
  pointee(output) = {handleTo<CUfunction>(fromRuntime ? kernel.handle : kernel.function.get()),
                     grid.x,
                     grid.y,
                     grid.z,
                     launch.block.x,
                     launch.block.y,
                     launch.block.z,
                     launch.dynamicSharedBytes,
                     kernel.parameterPointers.data()};
}

Operation checkedCopy(const CUDA_MEMCPY3D& description) {
  CopyOperation copy = copyFrom(description);
  checkCopy(copy);
  return copy;
}

Operation fillFrom(const auto& p) {
  expect(p.elementSize == 1 || p.elementSize == 2 || p.elementSize == 4);
  expect(p.width <= SIZE_MAX / p.elementSize);
  const Fill fill{{p.dst, p.pitch}, {p.width * p.elementSize, p.height}, p.value, p.elementSize};
  checkFill(fill);
  return fill;
}

Operation hostFrom(const auto& p) {
  expect(p.fn != nullptr);
  return HostOperation{p.fn, p.userData};
}

Operation valuesFrom(const auto& p) { return valueOperationFrom(listOf(p.paramArray, p.count)); }

Operation childFrom(CUgraph graph) { return ChildGraphOperation{graphFor(graph)->clone()}; }

Operation recordFrom(CUevent event) { return RecordEventOperation{handles<Event>().get(event)}; }

Operation waitFrom(CUevent event) { return WaitEventOperation{handles<Event>().get(event)}; }

Operation allocationFrom(auto& p, const Graph& graph, std::span<const Edge> dependencies) {
  expect(p.poolProps.location.type == CU_MEM_LOCATION_TYPE_DEVICE);
  AllocateOperation allocation =
      planAllocation(graph, dependencies, deviceAt(p.poolProps.location), p.bytesize);
  p.dptr = allocation.memory->address();
  return allocation;
}

std::shared_ptr<Condition> conditionIn(const Graph* graph, CUgraphConditionalHandle handle) {
  for (; graph != nullptr; graph = graph->parent) {
    for (const std::shared_ptr<Condition>& condition : graph->conditions) {
      if (condition->word->address() == handle) {
        return condition;
      }
    }
  }
  reject(Status::InvalidValue);
}

Operation conditionalFrom(CUDA_CONDITIONAL_NODE_PARAMS& p, const Graph& graph) {
  using Kind = ConditionalOperation::Kind;
  ConditionalOperation conditional{.condition = conditionIn(&graph, p.handle)};
  if (p.type == CU_GRAPH_COND_TYPE_IF) {
    expect(p.size == 1 || p.size == 2);
  } else if (p.type == CU_GRAPH_COND_TYPE_WHILE) {
    expect(p.size == 1);
    conditional.kind = Kind::While;
  } else {
    expect(p.type == CU_GRAPH_COND_TYPE_SWITCH && p.size > 0);
    conditional.kind = Kind::Switch;
  }
  conditional.bodyHandles = std::make_shared<std::vector<void*>>();
  while (conditional.bodies.size() < p.size) {
    conditional.bodyHandles->push_back(
        conditional.bodies.emplace_back(std::make_shared<Graph>()).get());
  }
  p.phGraph_out = reinterpret_cast<CUgraph*>(conditional.bodyHandles->data());
  return conditional;
}

/// The kinds whose parameters can be changed.
Operation changeableFrom(const CUgraphNodeParams& p) {
  switch (p.type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
      return kernelFrom(p.kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
      return checkedCopy(p.memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET:
      return fillFrom(p.memset);
    case CU_GRAPH_NODE_TYPE_HOST:
      return hostFrom(p.host);
    case CU_GRAPH_NODE_TYPE_GRAPH:
      return childFrom(p.graph.graph);
    case CU_GRAPH_NODE_TYPE_EMPTY:
      return EmptyOperation{};
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
      return waitFrom(p.eventWait.event);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
      return recordFrom(p.eventRecord.event);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
      return valuesFrom(p.memOp);
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_SIGNAL:
    case CU_GRAPH_NODE_TYPE_EXT_SEMAS_WAIT:
      fail(Status::NotSupported, "external semaphores are not supported");
    default:
      reject(Status::InvalidValue);
  }
}

Operation operationFrom(CUgraphNodeParams& p, const Graph& graph, std::span<const Edge> edges) {
  if (p.type == CU_GRAPH_NODE_TYPE_MEM_ALLOC) {
    return allocationFrom(p.alloc, graph, edges);
  }
  if (p.type == CU_GRAPH_NODE_TYPE_MEM_FREE) {
    return planFree(p.free.dptr);
  }
  if (p.type == CU_GRAPH_NODE_TYPE_CONDITIONAL) {
    return conditionalFrom(p.conditional, graph);
  }
  if (p.type == CU_GRAPH_NODE_TYPE_GRAPH &&
      p.graph.ownership == CU_GRAPH_CHILD_GRAPH_OWNERSHIP_MOVE) {
    ChildGraphOperation child{graphFor(p.graph.graph)};
    for (const Graph* outer = &graph; outer != nullptr; outer = outer->parent) {
      expect(outer != child.graph.get());
    }
    expect(child.graph->parent == nullptr);
    return child;
  }
  return changeableFrom(p);
}

/// New parameters leave a kernel node's attributes as they were.
Operation withAttributesOf(const Node& node, Operation operation) {
  const auto* old = std::get_if<KernelOperation>(&node.operation);
  if (auto* kernel = std::get_if<KernelOperation>(&operation);
      kernel != nullptr && old != nullptr) {
    copyAttributes(*kernel, *old);
  }
  return operation;
}

}  // namespace

void api::addNode(CUgraphNode* output, CUgraph graph, const CUgraphNode* dependencies, size_t count,
                  Operation operation) {
  expect(output != nullptr);
  storeHandle(output,
              &graphFor(graph)->add(std::move(operation), edgesFrom(dependencies, nullptr, count)));
}

void api::setOperation(CUgraphNode handle, Operation operation) {
  Node& node = nodeFor(handle);
  node.graph->replace(node, withAttributesOf(node, std::move(operation)));
}

void api::setOperation(CUgraphExec executable, CUgraphNode handle, Operation operation) {
  const Node& node = nodeFor(handle);
  executableFor(executable)->setOperation(node, withAttributesOf(node, std::move(operation)));
}

void driver::cuGraphAddNode_v2(CUgraphNode* node, CUgraph handle, const CUgraphNode* dependencies,
                               const CUgraphEdgeData* data, size_t count,
                               CUgraphNodeParams* parameters) {
  pointee(node) = nullptr;
  const std::shared_ptr<Graph> graph = graphFor(handle);
  const std::vector<Edge> edges = edgesFrom(dependencies, data, count);
  storeHandle(node, &graph->add(operationFrom(pointee(parameters), *graph, edges), edges));
}

void driver::cuGraphAddNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                            size_t count, CUgraphNodeParams* parameters) {
  driver::cuGraphAddNode_v2(node, graph, dependencies, nullptr, count, parameters);
}

void driver::cuGraphNodeSetParams(CUgraphNode node, CUgraphNodeParams* parameters) {
  setOperation(node, changeableFrom(pointee(parameters)));
}

void driver::cuGraphExecNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                      CUgraphNodeParams* parameters) {
  setOperation(executable, node, changeableFrom(pointee(parameters)));
}

void driver::cuGraphAddEmptyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                 size_t count) {
  addNode(node, graph, dependencies, count, EmptyOperation{});
}

void driver::cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                  size_t count, const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  addNode(node, graph, dependencies, count, kernelFrom(pointee(parameters)));
}

void driver::cuGraphKernelNodeSetParams(CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  setOperation(node, kernelFrom(pointee(parameters)));
}

void driver::cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                            const CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  setOperation(executable, node, kernelFrom(pointee(parameters)));
}

void driver::cuGraphKernelNodeGetParams(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS_v1* parameters) {
  storeKernel(node, parameters);
}

void driver::cuGraphAddKernelNode_v2(CUgraphNode* node, CUgraph graph,
                                     const CUgraphNode* dependencies, size_t count,
                                     const CUDA_KERNEL_NODE_PARAMS* parameters) {
  addNode(node, graph, dependencies, count, kernelFrom(pointee(parameters)));
}

void driver::cuGraphKernelNodeSetParams_v2(CUgraphNode node,
                                           const CUDA_KERNEL_NODE_PARAMS* parameters) {
  setOperation(node, kernelFrom(pointee(parameters)));
}

void driver::cuGraphExecKernelNodeSetParams_v2(CUgraphExec executable, CUgraphNode node,
                                               const CUDA_KERNEL_NODE_PARAMS* parameters) {
  setOperation(executable, node, kernelFrom(pointee(parameters)));
}

void driver::cuGraphKernelNodeGetParams_v2(CUgraphNode node, CUDA_KERNEL_NODE_PARAMS* parameters) {
  storeKernel(node, parameters);
  const Function& function = *operationOf<KernelOperation>(node).function;
  storeHandle(&parameters->kern, &function.kernel());
  storeHandle(&parameters->ctx, &function.context());
}

void driver::cuGraphKernelNodeSetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute,
                                           const CUkernelNodeAttrValue* value) {
  applyAttribute(operationOf<KernelOperation>(node),
                 {.id = attribute, .value = attributeValueAt(value)});
}

void driver::cuGraphKernelNodeGetAttribute(CUgraphNode node, CUkernelNodeAttrID attribute,
                                           CUkernelNodeAttrValue* value) {
  auto& kernel = operationOf<KernelOperation>(node);
  storeAttributeValue(value, kernel.hints[attribute]);
  if (attribute == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
    value->cooperative = kernel.launch.cooperative;
  }
}

void driver::cuGraphKernelNodeCopyAttributes(CUgraphNode to, CUgraphNode from) {
  operationOf<KernelOperation>(from);
  operationOf<KernelOperation>(to) =
      std::get<KernelOperation>(withAttributesOf(nodeFor(from), operationOf<KernelOperation>(to)));
}

void driver::cuGraphAddMemcpyNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                  size_t count, const CUDA_MEMCPY3D* parameters,
                                  CUcontext /*context*/) {
  addNode(node, graph, dependencies, count, checkedCopy(pointee(parameters)));
}

void driver::cuGraphMemcpyNodeSetParams(CUgraphNode node, const CUDA_MEMCPY3D* parameters) {
  setOperation(node, checkedCopy(pointee(parameters)));
}

void driver::cuGraphExecMemcpyNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                            const CUDA_MEMCPY3D* parameters,
                                            CUcontext /*context*/) {
  setOperation(executable, node, checkedCopy(pointee(parameters)));
}

void driver::cuGraphMemcpyNodeGetParams(CUgraphNode node, CUDA_MEMCPY3D* parameters) {
  pointee(parameters) = describe(operationOf<CopyOperation>(node));
}

void driver::cuGraphAddMemsetNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                  size_t count, const CUDA_MEMSET_NODE_PARAMS* parameters,
                                  CUcontext /*context*/) {
  addNode(node, graph, dependencies, count, fillFrom(pointee(parameters)));
}

void driver::cuGraphMemsetNodeSetParams(CUgraphNode node,
                                        const CUDA_MEMSET_NODE_PARAMS* parameters) {
  setOperation(node, fillFrom(pointee(parameters)));
}

void driver::cuGraphExecMemsetNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                            const CUDA_MEMSET_NODE_PARAMS* parameters,
                                            CUcontext /*context*/) {
  setOperation(executable, node, fillFrom(pointee(parameters)));
}

void driver::cuGraphMemsetNodeGetParams(CUgraphNode node, CUDA_MEMSET_NODE_PARAMS* parameters) {
  const Fill& fill = operationOf<Fill>(node);
  pointee(parameters) = {fill.destination.address,
                         fill.destination.rowPitch,
                         fill.pattern,
                         fill.patternBytes,
                         fill.extent.rowBytes / fill.patternBytes,
                         fill.extent.rows};
}

void driver::cuGraphAddHostNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* dependencies,
                                size_t count, const CUDA_HOST_NODE_PARAMS* parameters) {
  addNode(node, graph, dependencies, count, hostFrom(pointee(parameters)));
}

void driver::cuGraphHostNodeSetParams(CUgraphNode node, const CUDA_HOST_NODE_PARAMS* parameters) {
  setOperation(node, hostFrom(pointee(parameters)));
}

void driver::cuGraphExecHostNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                          const CUDA_HOST_NODE_PARAMS* parameters) {
  setOperation(executable, node, hostFrom(pointee(parameters)));
}

void driver::cuGraphHostNodeGetParams(CUgraphNode node, CUDA_HOST_NODE_PARAMS* parameters) {
  const auto& host = operationOf<HostOperation>(node);
  pointee(parameters) = {host.function, host.argument};
}

void driver::cuGraphAddBatchMemOpNode(CUgraphNode* node, CUgraph graph,
                                      const CUgraphNode* dependencies, size_t count,
                                      const CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  addNode(node, graph, dependencies, count, valuesFrom(pointee(parameters)));
}

void driver::cuGraphBatchMemOpNodeSetParams(CUgraphNode node,
                                            const CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  setOperation(node, valuesFrom(pointee(parameters)));
}

void driver::cuGraphExecBatchMemOpNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                const CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  setOperation(executable, node, valuesFrom(pointee(parameters)));
}

void driver::cuGraphBatchMemOpNodeGetParams(CUgraphNode node,
                                            CUDA_BATCH_MEM_OP_NODE_PARAMS* parameters) {
  std::vector<std::byte>& bytes = operationOf<ValueOperation>(node).description;
  pointee(parameters) = {handleTo<CUcontext>(&boundContext()),
                         static_cast<unsigned>(bytes.size() / sizeof(CUstreamBatchMemOpParams)),
                         reinterpret_cast<CUstreamBatchMemOpParams*>(bytes.data())};
}

void driver::cuGraphAddChildGraphNode(CUgraphNode* node, CUgraph graph,
                                      const CUgraphNode* dependencies, size_t count,
                                      CUgraph child) {
  addNode(node, graph, dependencies, count, childFrom(child));
}

void driver::cuGraphExecChildGraphNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                                CUgraph child) {
  setOperation(executable, node, childFrom(child));
}

void driver::cuGraphChildGraphNodeGetGraph(CUgraphNode node, CUgraph* child) {
  storeHandle(child, operationOf<ChildGraphOperation>(node).graph.get());
}

void driver::cuGraphAddEventRecordNode(CUgraphNode* node, CUgraph graph,
                                       const CUgraphNode* dependencies, size_t count,
                                       CUevent event) {
  addNode(node, graph, dependencies, count, recordFrom(event));
}

void driver::cuGraphEventRecordNodeSetEvent(CUgraphNode node, CUevent event) {
  setOperation(node, recordFrom(event));
}

void driver::cuGraphExecEventRecordNodeSetEvent(CUgraphExec executable, CUgraphNode node,
                                                CUevent event) {
  setOperation(executable, node, recordFrom(event));
}

void driver::cuGraphEventRecordNodeGetEvent(CUgraphNode node, CUevent* event) {
  storeHandle(event, operationOf<RecordEventOperation>(node).event.get());
}

void driver::cuGraphAddEventWaitNode(CUgraphNode* node, CUgraph graph,
                                     const CUgraphNode* dependencies, size_t count, CUevent event) {
  addNode(node, graph, dependencies, count, waitFrom(event));
}

void driver::cuGraphEventWaitNodeSetEvent(CUgraphNode node, CUevent event) {
  setOperation(node, waitFrom(event));
}

void driver::cuGraphExecEventWaitNodeSetEvent(CUgraphExec executable, CUgraphNode node,
                                              CUevent event) {
  setOperation(executable, node, waitFrom(event));
}

void driver::cuGraphEventWaitNodeGetEvent(CUgraphNode node, CUevent* event) {
  storeHandle(event, operationOf<WaitEventOperation>(node).event.get());
}

void driver::cuGraphAddMemAllocNode(CUgraphNode* node, CUgraph graph,
                                    const CUgraphNode* dependencies, size_t count,
                                    CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  addNode(node, graph, dependencies, count,
          allocationFrom(pointee(parameters), *graphFor(graph),
                         edgesFrom(dependencies, nullptr, count)));
}

void driver::cuGraphMemAllocNodeGetParams(CUgraphNode node,
                                          CUDA_MEM_ALLOC_NODE_PARAMS* parameters) {
  const auto& [memory, bytes] = operationOf<AllocateOperation>(node);
  pointee(parameters) = {
      .poolProps = {.allocType = CU_MEM_ALLOCATION_TYPE_PINNED,
                    .location = {CU_MEM_LOCATION_TYPE_DEVICE, memory->device().ordinal()}},
      .bytesize = bytes,
      .dptr = memory->address()};
}

void driver::cuGraphAddMemFreeNode(CUgraphNode* node, CUgraph graph,
                                   const CUgraphNode* dependencies, size_t count,
                                   CUdeviceptr address) {
  addNode(node, graph, dependencies, count, planFree(address));
}

void driver::cuGraphMemFreeNodeGetParams(CUgraphNode node, CUdeviceptr* address) {
  pointee(address) = operationOf<FreeOperation>(node).memory->address();
}

}  // namespace anywarp
