// Each command returns its exit status.
#pragma once

#include "cli/options.h"

namespace anywarp::cli {

int cacheCommand(const Invocation& invocation);
int doctorCommand(const Invocation& invocation);
int inspectCommand(const Invocation& invocation);
int precompileCommand(const Invocation& invocation);

}  // namespace anywarp::cli
