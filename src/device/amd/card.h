#pragma once

#include <vector>

#include "device/amd/agent.h"
#include "device/amd/memory/placement.h"

namespace anywarp::amd {

/// The cards that a process uses. Each has all of the program's memory mapped.
struct Peers {
  std::vector<hsa_agent_t> agents;
  Placement placement;
};

/// One of them. Both parts live as long as the process.
struct Card {
  const Agent& agent;
  Peers& peers;
};

}  // namespace anywarp::amd
