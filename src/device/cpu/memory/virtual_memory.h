#pragma once

#include <memory>

#include "device/cpu/memory/arena.h"
#include "device/cpu/memory/memory_budget.h"
#include "device/virtual_memory.h"

namespace anywarp::cpu {

/// Physical memory counts against the arena, and shared allocations come from it.
std::unique_ptr<VirtualMemory> createVirtualMemory(Arena& arena, MemoryBudget& budget);

}  // namespace anywarp::cpu
