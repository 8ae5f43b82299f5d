#pragma once

#include <cstdint>

namespace anywarp {

/// The shared memory that a block is said to be allowed, on a device with this much that is fast.
/// Most programs that ask use all that they hear of, so they hear the truth. One that would refuse
/// to run hears of what it needs, and its kernels keep that in slower memory.
uint32_t sharedBytesToReport(uint32_t fastBytes);

}  // namespace anywarp
