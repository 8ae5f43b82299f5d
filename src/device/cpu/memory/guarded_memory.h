// Allocation under `--check`: with guards on either side, and not used again soon after it is
// freed.
#pragma once

#include "device/cpu/memory/arena.h"
#include "support/sizes.h"

namespace anywarp::cpu {

/// So much freed memory is held back.
inline constexpr uint64_t kQuarantineBytes = 256 * kMebibyte;

/// As the arena's own functions, which they are without `--check`.
Address allocateGuarded(Arena& arena, uint64_t bytes, uint64_t alignment = 1);
[[nodiscard]] bool freeGuarded(Arena& arena, Address address);

}  // namespace anywarp::cpu
