#include "api/driver/launch.h"

#include <array>
#include <utility>

#include "api/abi_cast.h"
#include "api/call.h"
#include "api/objects.h"
#include "cudart_api.h"
#include "runtime/code/module.h"
#include "runtime/graph/capture.h"
#include "runtime/skipped_launches.h"
#include "runtime/stream.h"

namespace anywarp {
namespace {

using namespace api;

struct Configuration {
  uint3 grid;
  uint3 block;
  size_t sharedBytes;
  cudaStream_t stream;
};

/// What <<<...>>> gives, until the kernel's stub takes it. An argument's evaluation may launch
/// another kernel, so these nest. It has no destructor, so that exit handlers can launch.
struct PendingLaunches {
  std::array<Configuration, 16> stack;
  size_t depth;
  bool inStub;  // which will drop the status of its launch
};

constinit thread_local PendingLaunches pending{};

LaunchShape shapeOf(dim3 grid, dim3 block, size_t sharedBytes, bool cooperative = false) {
  return {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}, sharedBytes, cooperative};
}

/// Whether a GPU would have refused the launch too. It then goes on, and programs count on that.
bool isProgramsMistake(Status status) {
  return status == Status::InvalidConfiguration || status == Status::InvalidValue ||
         status == Status::InvalidHandle || status == Status::InvalidFunction ||
         status == Status::CaptureInvalidated || status == Status::CaptureImplicit ||
         status == Status::InvalidClusterSize;
}

void launchUnchecked(const KernelCall& call, cudaStream_t handle) {
  const std::shared_ptr<Stream> stream = streamFor(handle);
  const auto skip = [&](const Error& error) {
    if (stream->capturing) {
      captureSkippedLaunch(*stream, error);
    } else {
      skipLaunch(*stream, error);
    }
    noteSkippedLaunch();
  };
  try {
    launchKernel(call, *stream);
  } catch (const Error& error) {
    if (!isProgramsMistake(error.status())) {
      skip(error);
    }
    throw;
  } catch (const std::bad_alloc&) {
    skip(Error(Status::OutOfMemory, ""));
    throw;
  } catch (const std::exception& error) {
    skip(Error(Status::LaunchFailed, error.what()));
    throw;
  }
}

}  // namespace

unsigned cudart::__cudaPushCallConfiguration(dim3 grid, dim3 block, size_t sharedBytes,
                                             cudaStream_t stream) {
  // An argument that throws leaves its entry behind, so the oldest entries may be overwritten.
  pending.stack[pending.depth++ % pending.stack.size()] = {grid, block, sharedBytes, stream};
  return 0;
}

void cudart::__cudaPopCallConfiguration(dim3* grid, dim3* block, size_t* sharedBytes,
                                        void* stream) {
  expect(pending.depth > 0, Status::MissingConfiguration);
  const Configuration& top = pending.stack[--pending.depth % pending.stack.size()];
  *grid = top.grid;
  *block = top.block;
  *sharedBytes = top.sharedBytes;
  *static_cast<cudaStream_t*>(stream) = top.stream;
  pending.inStub = true;
}

void cudart::cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                              size_t sharedBytes, cudaStream_t stream) {
  const KernelCall call{function, shapeOf(grid, block, sharedBytes), arguments};
  if (std::exchange(pending.inStub, false)) {
    launchUnchecked(call, stream);
  } else {
    launchKernel(call, stream);
  }
}

void cudart::cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block,
                                         void** arguments, size_t sharedBytes,
                                         cudaStream_t stream) {
  launchKernel({function, shapeOf(grid, block, sharedBytes, true), arguments}, stream);
}

void cudart::cudaLaunchKernelExC(const cudaLaunchConfig_t* config, const void* function,
                                 void** arguments) {
  const cudaLaunchConfig_t& c = pointee(config);
  launchKernel({function, shapeOf(c.gridDim, c.blockDim, c.dynamicSmemBytes), arguments}, c.stream,
               listOf(abiCast<const CUlaunchAttribute*>(c.attrs), c.numAttrs));
}

#if CUDART_VERSION >= 12000
/// The stub serves as the handle, so that a failure to load is reported by each launch.
void cudart::__cudaGetKernel(cudaKernel_t* kernel, const void* stub) { storeHandle(kernel, stub); }

void cudart::__cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void** arguments,
                                size_t sharedBytes, cudaStream_t stream) {
  cudart::cudaLaunchKernel(kernel, grid, block, arguments, sharedBytes, stream);
}

void cudart::cudaGetKernel(cudaKernel_t* kernel, const void* stub) {
  storeHandle(kernel, &functionFor(stub, currentContext())->kernel());
}

void cudart::cudaKernelSetAttributeForDevice(cudaKernel_t kernel, cudaFuncAttribute attribute,
                                             int value, int device) {
  driver::cuKernelSetAttribute(abiCast<CUfunction_attribute>(attribute), value, kernel, device);
}
#endif

void cudart::cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* function) {
  const auto get = [&](CUfunction_attribute attribute) {
    int value = 0;
    driver::cuFuncGetAttribute(&value, attribute, handleTo<CUfunction>(function));
    return value;
  };
  cudaFuncAttributes& a = pointee(attributes);
  a = {};
  a.sharedSizeBytes = get(CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
  a.localSizeBytes = get(CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  a.maxThreadsPerBlock = get(CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
  a.numRegs = get(CU_FUNC_ATTRIBUTE_NUM_REGS);
  a.ptxVersion = get(CU_FUNC_ATTRIBUTE_PTX_VERSION);
  a.binaryVersion = get(CU_FUNC_ATTRIBUTE_BINARY_VERSION);
  a.maxDynamicSharedSizeBytes = get(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES);
  a.preferredShmemCarveout = get(CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT);
#if CUDART_VERSION >= 12000
  a.clusterDimMustBeSet = get(CU_FUNC_ATTRIBUTE_CLUSTER_SIZE_MUST_BE_SET);
  a.requiredClusterWidth = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH);
  a.requiredClusterHeight = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT);
  a.requiredClusterDepth = get(CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH);
  a.clusterSchedulingPolicyPreference = get(CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE);
  a.nonPortableClusterSizeAllowed = get(CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED);
#endif
}

}  // namespace anywarp
