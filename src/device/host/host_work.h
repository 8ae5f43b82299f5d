// Runs HostWork on the thread pool.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "device/command.h"
#include "device/host/job.h"

namespace anywarp::host {

/// Carries out a copy between the host and a device at once. Failures are thrown as Error.
using Copier = std::function<void(const Copy&)>;

/// The work reaches memory where it lies.
std::unique_ptr<Job> makeHostWorkJob(HostWork work, std::shared_ptr<StickyFault> fault);

/// For a device whose memory the host cannot reach: runs the work on the pool, on copies of its
/// operands, and returns its failure. Any thread may call `copier`.
std::optional<Error> runStaged(HostWork work, Copier copier);

}  // namespace anywarp::host
