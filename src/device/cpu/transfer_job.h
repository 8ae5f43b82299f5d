// Copies and fills, in pieces that several threads share.
#pragma once

#include "device/command.h"
#include "device/host/job.h"

namespace anywarp::cpu {

std::unique_ptr<host::Job> makeCopyJob(Copy copy, std::shared_ptr<host::StickyFault> fault);
std::unique_ptr<host::Job> makeFillJob(const Fill& fill, std::shared_ptr<host::StickyFault> fault);

}  // namespace anywarp::cpu
