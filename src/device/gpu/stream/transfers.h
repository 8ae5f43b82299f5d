// Copies and fills. The host never touches device memory, as it may not on a discrete card: what is
// pageable goes through a batch's staging buffer.
#pragma once

#include "device/gpu/stream/feed.h"

namespace anywarp::gpu {

/// A pageable source has been read when it returns.
void recordCopy(Feed& feed, const Copy& copy);
void recordFill(Feed& feed, const Fill& fill);

/// Between whole buffers of one size.
void recordCopy(Feed& feed, const Buffer& from, const Buffer& to);

}  // namespace anywarp::gpu
