// How the host calls transfer.cl.
#pragma once

#include <cstdint>
#include <memory>

#include "device/amd/code/code_object.h"
#include "device/command.h"

namespace anywarp::amd {

struct TransferRegion {
  Address to;
  Address from;  // 0 for a fill
  uint64_t bytes;
};

struct TransferArguments {
  Address regions;
  uint32_t word;
  uint32_t groupSize;  // at least 32, for a region's head and tail
  uint32_t threads;
};

std::unique_ptr<CodeObject> transferKernelFor(const Agent& agent);

}  // namespace anywarp::amd
