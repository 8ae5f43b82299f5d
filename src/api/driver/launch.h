#pragma once

#include <span>

#include "driver_api.h"
#include "runtime/code/launch.h"
#include "runtime/context.h"
#include "runtime/graph/operation.h"

namespace anywarp::api {

/// The arguments come as an array of pointers to them, or else packed, through `extra`.
struct KernelCall {
  const void* function = nullptr;  // anything that functionFor() takes
  LaunchShape shape;
  void** arguments = nullptr;
  void** extra = nullptr;
};

KernelOperation prepareKernel(const KernelCall& call, Context& context);
/// The size that the attributes give a cluster, if they give one.
std::optional<Dim3> clusterAmong(std::span<const CUlaunchAttribute> attributes);
void copyAttributes(KernelOperation& to, const KernelOperation& from);
void applyAttribute(KernelOperation& kernel, const CUlaunchAttribute& attribute);
void launchKernel(const KernelCall& call, Stream& stream,
                  std::span<const CUlaunchAttribute> attributes = {});
void launchKernel(const KernelCall& call, CUstream stream,
                  std::span<const CUlaunchAttribute> attributes = {});

}  // namespace anywarp::api
