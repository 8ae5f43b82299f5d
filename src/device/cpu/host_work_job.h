#pragma once

#include <functional>
#include <memory>

#include "device/command.h"
#include "device/cpu/job.h"

namespace anywarp::cpu {

/// Carries out a copy between the host and a device at once. Failures are thrown as Error.
using Copier = std::function<void(const Copy&)>;

/// Without a copier, the work reaches memory where it lies.
std::unique_ptr<Job> makeHostWorkJob(HostWork work, std::shared_ptr<StickyFault> fault,
                                     Copier copier = nullptr);

}  // namespace anywarp::cpu
