#pragma once

#include "device/command.h"
#include "device/host/job.h"

namespace anywarp::cpu {

/// The blocks that a worker takes on without delay when those that it has are all waiting.
inline constexpr uint32_t kPromptlyResidentBlocks = 32;

/// A job whose items are the blocks of a grid.
std::unique_ptr<host::Job> makeLaunchJob(Launch launch, std::shared_ptr<host::StickyFault> fault);

/// Before that, on a thread that may load code.
void announceLaunch(const Launch& launch);

}  // namespace anywarp::cpu
