#pragma once

#include <cstdint>
#include <functional>
#include <span>

namespace anywarp {

/// Is told, a few times a second and at the end, what share of some work is done.
using ProgressListener = std::function<void(double share)>;

/// Runs a task for each of the weights, on threads of its own. Throws the first exception of a
/// task.
void forEachInParallel(std::span<const uint64_t> weights, uint32_t threads,
                       const ProgressListener& listener, const std::function<void(size_t)>& task);

}  // namespace anywarp
