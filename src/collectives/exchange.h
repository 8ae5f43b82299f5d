#pragma once

#include <map>

#include "collectives/communicator.h"
#include "device/command.h"

namespace anywarp::collectives {

/// An operation, with its places in the program's memory.
struct Transfer {
  Operation operation;
  Address input = 0;
  Address output = 0;
  Address scale = 0;  // if not 0, where Operation::scale is found when the operation runs
};

/// What several ranks of this process do at once.
using Exchange = std::map<std::shared_ptr<Communicator>, std::vector<Transfer>>;

/// Work that runs the exchange in a stream's turn. Unless it is to be replayed from a graph, it
/// also comes after the ranks' earlier exchanges.
HostWork workFor(const char* name, const Exchange& exchange, bool captured);

/// Takes the rank's turn. The result runs a transfer in the host's own memory, and throws Failure.
std::function<void()> prepareOnHost(const std::shared_ptr<Communicator>& rank,
                                    const Transfer& transfer);

}  // namespace anywarp::collectives
