#pragma once

#include <span>

#include "driver_api.h"
#include "runtime/code/launch.h"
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
void launchKernel(KernelCall call, CUstream stream,
                  std::span<const CUlaunchAttribute> attributes = {});

}  // namespace anywarp::api
