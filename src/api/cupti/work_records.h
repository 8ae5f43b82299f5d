// The activity records of kernels, copies and fills.
#pragma once

#include <optional>
#include <variant>

#include "cupti_api.h"
#include "device/command.h"

namespace anywarp::cupti {

using WorkRecord =
    std::variant<CUpti_ActivityKernel10, CUpti_ActivityMemcpy6, CUpti_ActivityMemset4>;

/// What the command itself tells: neither its times nor its stream. A library's work on the host
/// counts as a kernel of one thread. Nothing for a command that is no work.
std::optional<WorkRecord> recordOf(const Command& command, bool asynchronous);

}  // namespace anywarp::cupti
