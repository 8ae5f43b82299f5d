// Copies on the SDMA engines. An engine takes them strictly in turn, so one that waited for a
// kernel would hold up every stream. They wait only for other copies.
#pragma once

#include <map>
#include <memory>
#include <mutex>

#include "device/amd/queues/signal.h"
#include "device/gpu/hardware.h"

namespace anywarp::amd {

/// The last copy of each owner that has some under way.
struct LastCopies {
  std::mutex mutex;
  std::map<const void*, std::shared_ptr<Signal>> byOwner;
};

std::unique_ptr<gpu::CommandList> createCopyList(LastCopies& lastCopies);

}  // namespace anywarp::amd
