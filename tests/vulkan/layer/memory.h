#pragma once

#include <functional>

#include "entry_points.h"

namespace pretend {

constexpr auto kFileHandle = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;

/// The heap less the desktop's share. An allocation past it fails.
uint64_t budgetOf(uint32_t heap);
uint64_t usageOf(uint32_t heap);

/// Where the host finds a part of a buffer, which must be bound or sparse.
std::span<std::byte> partOf(VkBuffer buffer, uint64_t offset, uint64_t bytes);

/// Checks a sparse binding now, and returns what makes it.
std::function<void()> prepareBinding(VkBuffer buffer, const VkSparseMemoryBind& bind);

}  // namespace pretend
