// After a page fault the kernel's driver never runs the process's work on that card again, and ROCr
// reports no second one. So any fault ends all work on all cards, and nothing may wait for them.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "device/amd/agent.h"
#include "device/gpu/hardware.h"

namespace anywarp::amd {

/// Names the kernels that a card is running. Any thread may call it.
using Suspects = std::function<std::vector<std::string>()>;

/// Has a fault abandon the hardware, where ROCr would abort.
void watchForFaults(gpu::Hardware& hardware, const Agent& agent, Suspects suspects);

/// A queue's callback. `agent` is its Agent.
void reportQueueError(hsa_status_t status, hsa_queue_t* queue, void* agent);

bool hasFaulted();
void throwIfFaulted();

/// For a call in which ROCr waits for a card. It runs on another thread, which a fault leaves
/// behind, so it must own all that it uses. Returns false if that has happened.
bool runUnlessFaulted(std::function<void()> action);

}  // namespace anywarp::amd
