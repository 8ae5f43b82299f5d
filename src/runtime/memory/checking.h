// Tells `--check` what the program does with its memory. Without it, these do nothing.
#pragma once

#include <span>

#include "runtime/memory/allocation.h"

namespace anywarp {

void noteAllocated(const Allocation& allocation);
void noteFreed(const Allocation& allocation);
/// Their context has ended. They are in the order of their addresses.
void noteAbandoned(std::span<const std::shared_ptr<const Allocation>> allocations);
void noteVariable(Address address, std::string_view name);
void noteBadFree(Address address);

}  // namespace anywarp
