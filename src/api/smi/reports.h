// The texts that scripts take apart, each laid out as NVIDIA's is.
#pragma once

#include <string>

#include "api/smi/request.h"
#include "api/smi/snapshot.h"

namespace anywarp::smi {

/// Every report for people says whose it is.
inline constexpr const char* kMaker = "anywarp " ANYWARP_VERSION;

std::string table(const Snapshot& snapshot);

/// These throw Status::InvalidValue for a field or a topic that does not exist.
std::string csvHeader(const Request& request);
std::string csvRows(const Request& request, const Snapshot& snapshot);
std::string details(const Request& request, const Snapshot& snapshot);

}  // namespace anywarp::smi
