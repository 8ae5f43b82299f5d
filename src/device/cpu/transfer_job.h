// Copies and fills, in pieces that several threads share.
#pragma once

#include "device/command.h"
#include "device/cpu/job.h"

namespace anywarp::cpu {

std::unique_ptr<Job> makeCopyJob(Copy copy, std::shared_ptr<StickyFault> fault);
std::unique_ptr<Job> makeFillJob(const Fill& fill, std::shared_ptr<StickyFault> fault);

}  // namespace anywarp::cpu
