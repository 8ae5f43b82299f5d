#include "runtime/code/launch.h"

#include <algorithm>
#include <bit>

#include "protocol/services.h"
#include "runtime/code/capability.h"
#include "runtime/code/client_needs.h"
#include "runtime/code/cluster.h"
#include "runtime/code/module.h"
#include "runtime/context.h"
#include "runtime/memory/allocation.h"

namespace anywarp {
namespace {

/// A multiprocessor gives out shared memory in units of this size.
uint32_t sharedGranule() { return reportedCapability().number < 80 ? 256 : 128; }

bool within(Dim3 size, Dim3 limit) {
  return size.x - 1 < limit.x && size.y - 1 < limit.y && size.z - 1 < limit.z;
}

[[noreturn]] void refuse(Status status, const Function& function, const std::string& reason) {
  fail(status, "kernel {} was not launched: {}", function.kernel().displayName(), reason);
}

void checkShape(const Function& function, const LaunchShape& shape) {
  if (!within(shape.grid, kMaxGrid)) {
    refuse(Status::InvalidConfiguration, function,
           formatted("its grid is {}, and must be from 1x1x1 to {}.", textOf(shape.grid),
                     textOf(kMaxGrid)));
  }
  if (!within(shape.block, kMaxBlock) || shape.block.count() > kMaxBlockThreads) {
    refuse(Status::InvalidConfiguration, function,
           formatted("its block is {}, and must be from 1x1x1 to {}, with at most {} threads.",
                     textOf(shape.block), textOf(kMaxBlock), kMaxBlockThreads));
  }
  const std::vector<uint32_t>& required = function.kernel().signature().requiredBlockSize;
  if (!required.empty() && shape.block != Dim3{required[0], required[1], required[2]}) {
    refuse(Status::InvalidValue, function,
           formatted("its block is {}, and it requires {}.", textOf(shape.block),
                     textOf({required[0], required[1], required[2]})));
  }
  if (shape.block.count() > maxBlockThreads(function)) {
    refuse(Status::InvalidValue, function,
           formatted("its block has {} threads, and its launch bounds allow {}.",
                     shape.block.count(), maxBlockThreads(function)));
  }
  if (const Dim3 cluster = shape.cluster.value_or(Dim3{}); shape.grid.x % cluster.x != 0 ||
                                                           shape.grid.y % cluster.y != 0 ||
                                                           shape.grid.z % cluster.z != 0) {
    refuse(Status::InvalidClusterSize, function,
           formatted("its grid of {} is no whole number of clusters of {}.", textOf(shape.grid),
                     textOf(cluster)));
  }
}

/// Fills in what the kernel itself says of its launches.
LaunchShape completeShape(const Function& function, LaunchShape shape) {
  shape.cluster = chooseCluster(function, shape.cluster);
  if (const ptx::KernelSignature& signature = function.kernel().signature();
      signature.gridCountsClusters) {
    const auto times = [](uint64_t clusters, uint32_t blocks) {
      return static_cast<uint32_t>(std::min<uint64_t>(clusters * blocks, UINT32_MAX));
    };
    shape.grid = {times(shape.grid.x, shape.cluster->x), times(shape.grid.y, shape.cluster->y),
                  times(shape.grid.z, shape.cluster->z)};
    if (const std::vector<uint32_t>& size = signature.requiredBlockSize; shape.block == Dim3{}) {
      shape.block = {size[0], size[1], size[2]};
    }
  }
  return shape;
}

void checkResources(const Function& function, const LaunchShape& shape, uint32_t staticBytes) {
  const Capabilities& device = function.context().device().capabilities();
  const uint32_t allowed = maxDynamicSharedBytes(function, staticBytes);
  if (shape.dynamicSharedBytes > allowed || staticBytes > maxSharedBytes(device)) {
    refuse(Status::InvalidValue, function,
           formatted("it asks for {} bytes of dynamic shared memory beside {} static ones, and may "
                     "have {}. cudaFuncAttributeMaxDynamicSharedMemorySize raises the total to {}.",
                     shape.dynamicSharedBytes, staticBytes, allowed, maxSharedBytes(device)));
  }
  if (shape.cooperative) {
    const uint64_t resident =
        uint64_t{device.multiprocessors} *
        residentBlocks(function, shape.block.count(), staticBytes, shape.dynamicSharedBytes);
    if (shape.grid.count() > std::max(resident, shape.cluster.value_or(Dim3{}).count())) {
      refuse(Status::CooperativeTooLarge, function,
             formatted("its cooperative grid has {} blocks, and the device holds {}. Size the grid "
                       "with cudaOccupancyMaxActiveBlocksPerMultiprocessor.",
                       shape.grid.count(), resident));
    }
  }
}

/// Why the launch needs the device's fallback, if it does.
std::string obstacleTo(const Launch& launch, const Function& function) {
  if (pointsIntoRegisteredMemory(launch.parameters)) {
    return formatted("kernel {}: it is given registered host memory, which {} cannot reach.",
                     function.kernel().displayName(), function.context().device().name());
  }
  return launch.kernel->obstacleTo(launch);
}

}  // namespace

std::string textOf(Dim3 size) { return formatted("{}x{}x{}", size.x, size.y, size.z); }

Launch prepareLaunch(Function& function, const LaunchShape& given,
                     std::vector<std::byte> parameters) {
  Device& device = function.context().device();
  Launch launch = prepareLaunchOn(device, function, given, std::move(parameters));
  if (Device* fallback = device.fallback()) {
    if (const std::string obstacle = obstacleTo(launch, function); !obstacle.empty()) {
      launch = prepareLaunchOn(*fallback, function, given, std::move(launch.parameters));
      function.kernel().announceFallback(obstacle);
    }
  }
  return launch;
}

Launch prepareLaunchOn(Device& device, Function& function, const LaunchShape& given,
                       std::vector<std::byte> parameters) {
  const LaunchShape shape = completeShape(function, given);
  checkShape(function, shape);
  Function::Code code = function.codeFor(device, shape.grid, shape.block, shape.dynamicSharedBytes);
  checkResources(function, shape, code.variant.staticSharedBytes);
  return {.kernel = std::move(code.variant.kernel),
          .variables = std::move(code.variables),
          .grid = shape.grid,
          .block = shape.block,
          .dynamicSharedBytes = static_cast<uint32_t>(shape.dynamicSharedBytes),
          .cooperative = shape.cooperative,
          .cluster = shape.cluster,
          .parameters = std::move(parameters),
          .host = std::move(code.host)};
}

LaunchShape shapeOfLaunch(const Function& function, const Launch& launch) {
  const Dim3 unit = function.kernel().signature().gridCountsClusters ? *launch.cluster : Dim3{};
  return {{launch.grid.x / unit.x, launch.grid.y / unit.y, launch.grid.z / unit.z},
          launch.block,
          launch.dynamicSharedBytes,
          launch.cooperative,
          launch.cluster};
}

uint32_t maxBlockThreads(const Function& function) {
  const ptx::KernelSignature& signature = function.kernel().signature();
  const std::vector<uint32_t>& required = signature.requiredBlockSize;
  const uint32_t bound =
      required.empty() ? signature.maxThreads : required[0] * required[1] * required[2];
  return bound == 0 ? kMaxBlockThreads : std::min(bound, kMaxBlockThreads);
}

uint32_t maxDynamicSharedBytes(const Function& function, uint32_t staticSharedBytes) {
  const auto leftOf = [&](uint32_t total) { return total - std::min(total, staticSharedBytes); };
  const int chosen = function.limit(&KernelLimits::maxDynamicSharedBytes);
  return std::min(chosen < 0 ? leftOf(kDefaultSharedBytes) : static_cast<uint32_t>(chosen),
                  leftOf(maxSharedBytes(function.context().device().capabilities())));
}

uint32_t maxSharedBytes(const Capabilities& device) {
  return std::min(device.maxSharedBytesPerBlock, reportedCapability().blockSharedBytes());
}

uint32_t sharedBytesOfEach(const Capabilities& device, uint32_t blocks) {
  const uint32_t reserved = reportedCapability().reservedSharedBytes;
  const uint32_t share = (maxSharedBytes(device) + reserved) / blocks;
  return share / sharedGranule() * sharedGranule() - reserved;
}

uint32_t reportedSharedBytes(const Capabilities& device) {
  return std::min(sharedBytesToReport(device.fastSharedBytes), maxSharedBytes(device));
}

// With less than any real card has, programs take paths that nobody has tested.
uint32_t multiprocessorSharedBytes(const Capabilities& device) {
  const Capability& capability = reportedCapability();
  const uint32_t least = std::min(leastSharedBytesOfGeneration(capability),
                                  maxSharedBytes(device) + capability.reservedSharedBytes);
  return std::max(reportedSharedBytes(device) + capability.reservedSharedBytes, least);
}

uint32_t multiprocessorBlocks(const Capabilities& device) {
  return std::min(device.maxResidentBlocks, reportedCapability().multiprocessorBlocks);
}

uint32_t residentBlocks(const Capabilities& device, uint64_t threads, uint64_t sharedBytes) {
  const uint64_t warps = (threads + kWarpSize - 1) / kWarpSize;
  uint32_t blocks = std::min<uint64_t>(
      multiprocessorBlocks(device), reportedCapability().multiprocessorThreads / kWarpSize / warps);
  while (blocks > 0 && sharedBytesOfEach(device, blocks) < sharedBytes) {
    --blocks;
  }
  return blocks;
}

uint32_t residentBlocks(const Function& function, uint32_t threads, uint32_t staticSharedBytes,
                        uint64_t dynamicSharedBytes) {
  Device& device = function.context().device();
  const uint64_t sharedBytes = staticSharedBytes + dynamicSharedBytes;
  const uint32_t most = residentBlocks(device.capabilities(), threads, sharedBytes);
  if (most <= 1 || !device.capabilities().codeLimitsResidency) {
    return most;
  }
  // Programs try every size of block in turn, which must not take a compilation for each.
  const std::vector<uint32_t>& required = function.kernel().signature().requiredBlockSize;
  const Dim3 block = required.empty()
                         ? Dim3{std::min(std::bit_ceil(threads), maxBlockThreads(function))}
                         : Dim3{required[0], required[1], required[2]};
  const KernelVariant variant = function.kernel().variant(device, block, true, dynamicSharedBytes);
  return std::min(most, variant.kernel->residentBlocks(sharedBytes));
}

}  // namespace anywarp
