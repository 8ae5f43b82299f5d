#include "api/abi_cast.h"
#include "api/objects.h"
#include "cudart_api.h"
#include "driver_api.h"

namespace anywarp {
namespace {

using namespace api;

CUlaunchConfig driverConfigOf(const cudaLaunchConfig_t& config) {
  return {config.gridDim.x,
          config.gridDim.y,
          config.gridDim.z,
          config.blockDim.x,
          config.blockDim.y,
          config.blockDim.z,
          static_cast<unsigned>(std::min<size_t>(config.dynamicSmemBytes, UINT32_MAX)),
          config.stream,
          abiCast<CUlaunchAttribute*>(config.attrs),
          config.numAttrs};
}

}  // namespace

void cudart::cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* function,
                                                  const cudaLaunchConfig_t* config) {
  const CUlaunchConfig converted = driverConfigOf(pointee(config));
  driver::cuOccupancyMaxPotentialClusterSize(blocks, handleTo<CUfunction>(function), &converted);
}

void cudart::cudaOccupancyMaxActiveClusters(int* clusters, const void* function,
                                            const cudaLaunchConfig_t* config) {
  const CUlaunchConfig converted = driverConfigOf(pointee(config));
  driver::cuOccupancyMaxActiveClusters(clusters, handleTo<CUfunction>(function), &converted);
}

}  // namespace anywarp
