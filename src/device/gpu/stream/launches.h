#pragma once

#include <memory>

#include "device/gpu/stream/feed.h"

namespace anywarp::gpu {

/// The largest part with at most `blocks` that starts at `first`.
GridPart partAt(const Dispatch& dispatch, Dim3 first, uint64_t blocks);

/// Records the grid in parts that the device can take, and that its kernel's Pace finds short.
void recordLaunch(Feed& feed, const std::shared_ptr<const Dispatch>& dispatch, Workload workload);

}  // namespace anywarp::gpu
