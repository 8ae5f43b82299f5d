#include "runtime/code/cluster.h"

#include <algorithm>

#include "protocol/cluster.h"
#include "runtime/code/launch.h"
#include "runtime/code/module.h"
#include "runtime/context.h"

namespace anywarp {
namespace {

/// More takes the function's attribute.
constexpr uint32_t kPortableClusterBlocks = 8;

/// On any device.
uint32_t allowedClusterBlocks(const Function& function) {
  const uint32_t bound = function.kernel().signature().maxClusterBlocks;
  const uint32_t most = function.limit(&KernelLimits::allowsLargeClusters) > 0
                            ? kMaxClusterBlocks
                            : kPortableClusterBlocks;
  return bound != 0 ? std::min(bound, most) : most;
}

}  // namespace

std::optional<Dim3> requiredCluster(const Function& function) {
  if (const std::vector<uint32_t>& compiled = function.kernel().signature().requiredCluster;
      !compiled.empty()) {
    return Dim3{compiled[0], compiled[1], compiled[2]};
  }
  const auto size = [&](std::atomic<int> KernelLimits::* which) {
    return static_cast<uint32_t>(std::max(function.limit(which), 0));
  };
  const Dim3 set{size(&KernelLimits::clusterWidth), size(&KernelLimits::clusterHeight),
                 size(&KernelLimits::clusterDepth)};
  return set != Dim3{0, 0, 0} ? std::optional(set) : std::nullopt;
}

uint32_t maxClusterBlocks(const Function& function) {
  return std::min(allowedClusterBlocks(function),
                  function.context().device().capabilities().maxClusterBlocks);
}

std::optional<Dim3> chooseCluster(const Function& function, std::optional<Dim3> wanted) {
  const std::optional<Dim3> required = requiredCluster(function);
  const std::optional<Dim3> chosen = wanted ? wanted : required;
  if (!chosen) {
    return std::nullopt;
  }
  const auto refuse = [&](Status status, std::string_view reason) {
    fail(status, "kernel {} cannot have clusters of {} blocks: {}", function.kernel().displayName(),
         textOf(*chosen), reason);
  };
  if (required && chosen != required) {
    refuse(Status::InvalidClusterSize, formatted("it requires {}.", textOf(*required)));
  }
  const uint32_t allowed = allowedClusterBlocks(function);
  if (std::max({chosen->x, chosen->y, chosen->z}) > allowed || chosen->count() - 1 >= allowed) {
    refuse(Status::InvalidClusterSize,
           formatted("it may have from 1 to {}. Within its launch bounds, "
                     "cudaFuncAttributeNonPortableClusterSizeAllowed allows up to {}.",
                     allowed, kMaxClusterBlocks));
  }
  if (chosen->count() > maxClusterBlocks(function)) {
    refuse(Status::NotSupported,
           formatted("{} does not run blocks together.", function.context().device().name()));
  }
  return chosen;
}

void expectClusterSize(const Function& function, const Launch& launch) {
  if (const LibraryKernel& kernel = function.kernel();
      kernel.signature().needsCluster && !launch.cluster) {
    fail(Status::InvalidClusterSize,
         "kernel {} was not launched: it needs cudaLaunchAttributeClusterDimension.",
         kernel.displayName());
  }
}

}  // namespace anywarp
