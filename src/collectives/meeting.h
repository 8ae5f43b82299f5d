// Ranks meet at a hub: a worker process that passes on their addresses, and tells them when one of
// them has gone. It lasts as long as the process that started it, or any of its ranks.
#pragma once

#include <span>

#include "collectives/protocol.h"

namespace anywarp::collectives {

/// At this process's hub, or at the address in NCCL_COMM_ID.
MeetingId newMeeting();

/// For a meeting that a program has named. With NCCL_COMM_ID, rank 0 starts the hub.
MeetingId attend(MeetingId meeting, uint32_t rank);

/// One that all who know the parent and the words can work out by themselves.
MeetingId derivedMeeting(MeetingId parent, std::span<const int64_t> words);

File startCollectivesWorker(const char* role);

}  // namespace anywarp::collectives
