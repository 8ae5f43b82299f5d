#pragma once

#include <string>
#include <vector>

#include "protocol/checks.h"

namespace anywarp::compiler {

/// Says what function each address lies in, and at what line if its file has line tables.
std::vector<std::string> locate(const std::vector<HostAddress>& addresses);

}  // namespace anywarp::compiler
