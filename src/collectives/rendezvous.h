// The rendezvous of a communicator's ranks is at a hub: a worker process that passes on their
// addresses, and tells them when one of them has gone. It lasts as long as the process that started
// it, or any of its ranks.
#pragma once

#include <span>

#include "collectives/protocol.h"

namespace anywarp::collectives {

/// At this process's hub, or at the address in NCCL_COMM_ID.
RendezvousId newRendezvous();

/// For a rendezvous that a program has named. With NCCL_COMM_ID, rank 0 starts the hub.
RendezvousId joinRendezvous(RendezvousId rendezvous, uint32_t rank);

/// One that all who know the parent and the words can work out by themselves.
RendezvousId derivedRendezvous(RendezvousId parent, std::span<const int64_t> words);

File startCollectivesWorker(const char* role);

}  // namespace anywarp::collectives
