// What bulk copies do to single elements.
#pragma once

#include "protocol/bulk_copy.h"

namespace anywarp::cpu {

/// Each element at `to` is updated atomically. The reduction must apply to the element.
void reduceElements(std::byte* to, const std::byte* from, uint32_t bytes, BulkReduction reduction,
                    BulkElement element);

/// Copies floats, rounding them to the nearest .tf32, with ties to even.
void roundToTf32(std::byte* to, const std::byte* from, uint32_t bytes, bool flushes);

}  // namespace anywarp::cpu
