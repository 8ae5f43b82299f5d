#include "api/driver/launch.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "api/objects.h"
#include "runtime/code/cluster.h"
#include "runtime/code/module.h"
#include "runtime/graph/capture.h"
#include "runtime/stream.h"

namespace anywarp {
namespace {

using namespace api;

std::span<const std::byte> packedArguments(void** extra) {
  const std::byte* start = nullptr;
  size_t bytes = 0;
  for (; extra[0] != CU_LAUNCH_PARAM_END; extra += 2) {
    if (extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER) {
      start = static_cast<const std::byte*>(extra[1]);
    } else {
      expect(extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE);
      bytes = pointee(static_cast<const size_t*>(extra[1]));
    }
  }
  return listOf(start, bytes);
}

std::vector<std::byte> gatherArguments(const LibraryKernel& kernel, const KernelCall& call) {
  const ptx::KernelSignature& signature = kernel.signature();
  std::vector<std::byte> bytes(signature.parameterBytes);
  if (signature.parameters.empty()) {
    return bytes;
  }
  expect((call.arguments == nullptr) != (call.extra == nullptr));
  if (call.arguments != nullptr) {
    for (void** argument = call.arguments; const auto& [offset, size] : signature.parameters) {
      expect(*argument != nullptr);
      std::memcpy(bytes.data() + offset, *argument++, size);
    }
    return bytes;
  }
  const std::span<const std::byte> packed = packedArguments(call.extra);
  const size_t needed = signature.parameters.back().offset + signature.parameters.back().size;
  if (packed.size() < needed) {
    fail(Status::InvalidValue, "kernel {} takes {} bytes of parameters, and was given {}",
         kernel.displayName(), needed, packed.size());
  }
  std::ranges::copy(packed.first(needed), bytes.begin());
  return bytes;
}

void reshape(KernelOperation& kernel, bool cooperative, std::optional<Dim3> cluster) {
  Launch& launch = kernel.launch;
  if (launch.cooperative != cooperative || launch.cluster != cluster) {
    LaunchShape shape = shapeOfLaunch(*kernel.function, launch);
    shape.cooperative = cooperative;
    shape.cluster = cluster;
    launch = prepareLaunch(*kernel.function, shape, launch.parameters);
  }
}

/// Events that may fire once the kernel has started. They fire when it has ended.
void recordLaunchEvent(const CUlaunchAttribute& attribute, CUstream stream) {
  if (attribute.id == CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT) {
    driver::cuEventRecord(attribute.value.programmaticEvent.event, stream);
  } else if (attribute.id == CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT) {
    driver::cuEventRecord(attribute.value.launchCompletionEvent.event, stream);
  }
}

}  // namespace

KernelOperation api::prepareKernel(const KernelCall& call, Context& context) {
  KernelOperation operation{functionFor(call.function, context), call.function};
  Function& function = *operation.function;
  operation.launch = prepareLaunch(function, call.shape, gatherArguments(function.kernel(), call));
  return operation;
}

std::optional<Dim3> api::clusterAmong(std::span<const CUlaunchAttribute> attributes) {
  std::optional<Dim3> cluster;
  for (const CUlaunchAttribute& attribute : attributes) {
    if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
      const auto [x, y, z] = attribute.value.clusterDim;
      cluster = (x | y | z) != 0 ? std::optional(Dim3{x, y, z}) : std::nullopt;
    }
  }
  return cluster;
}

void api::copyAttributes(KernelOperation& to, const KernelOperation& from) {
  // A size that only the other kernel requires is no attribute.
  const auto hint = from.hints.find(CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
  CUlaunchAttribute cluster{.id = CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION};
  if (hint != from.hints.end()) {
    cluster.value = std::bit_cast<CUlaunchAttributeValue>(hint->second);
  }
  reshape(to, from.launch.cooperative, clusterAmong({&cluster, 1}));
  to.hints = from.hints;
}

void api::applyAttribute(KernelOperation& kernel, const CUlaunchAttribute& attribute) {
  if (attribute.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE) {
    reshape(kernel, attribute.value.cooperative != 0, kernel.launch.cluster);
    return;
  }
  if (attribute.id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION) {
    reshape(kernel, kernel.launch.cooperative, clusterAmong({&attribute, 1}));
  }
  kernel.hints[attribute.id] = std::bit_cast<Hints::mapped_type>(attribute.value);
}

void api::launchKernel(const KernelCall& call, Stream& stream,
                       std::span<const CUlaunchAttribute> attributes) {
  KernelOperation operation = prepareKernel(call, stream.context());
  expect(&operation.function->context() == &stream.context(), Status::InvalidHandle);
  for (const CUlaunchAttribute& attribute : attributes) {
    applyAttribute(operation, attribute);
  }
  expectClusterSize(*operation.function, operation.launch);
  if (isCaptured(stream)) {
    captureOperation(stream, std::move(operation));
  } else {
    stream.prepare()->submit(std::move(operation.launch));
  }
}

void api::launchKernel(const KernelCall& call, CUstream stream,
                       std::span<const CUlaunchAttribute> attributes) {
  launchKernel(call, *streamFor(stream), attributes);
  for (const CUlaunchAttribute& attribute : attributes) {
    recordLaunchEvent(attribute, stream);
  }
}

void driver::cuLaunchKernel(CUfunction function, unsigned gridX, unsigned gridY, unsigned gridZ,
                            unsigned blockX, unsigned blockY, unsigned blockZ, unsigned sharedBytes,
                            CUstream stream, void** arguments, void** extra) {
  const LaunchShape shape{{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes};
  launchKernel({function, shape, arguments, extra}, stream);
}

void driver::cuLaunchCooperativeKernel(CUfunction function, unsigned gridX, unsigned gridY,
                                       unsigned gridZ, unsigned blockX, unsigned blockY,
                                       unsigned blockZ, unsigned sharedBytes, CUstream stream,
                                       void** arguments) {
  const LaunchShape shape{{gridX, gridY, gridZ}, {blockX, blockY, blockZ}, sharedBytes, true};
  launchKernel({function, shape, arguments}, stream);
}

void driver::cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                              void** extra) {
  const CUlaunchConfig& c = pointee(config);
  const LaunchShape shape{{c.gridDimX, c.gridDimY, c.gridDimZ},
                          {c.blockDimX, c.blockDimY, c.blockDimZ},
                          c.sharedMemBytes};
  launchKernel({function, shape, arguments, extra}, c.hStream, listOf(c.attrs, c.numAttrs));
}

}  // namespace anywarp
