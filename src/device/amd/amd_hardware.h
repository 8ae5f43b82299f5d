#pragma once

#include <memory>
#include <span>
#include <vector>

#include "device/amd/agent.h"
#include "device/gpu/hardware.h"

namespace anywarp::amd {

/// They must be peers of each other, with a known target.
std::vector<std::unique_ptr<gpu::Hardware>> openCards(std::span<const Agent* const> cards);

}  // namespace anywarp::amd
