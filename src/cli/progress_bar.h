#pragma once

#include "support/parallel.h"

namespace anywarp::cli {

/// Shows progress on standard error: as a bar on a terminal, and elsewhere as a line now and then.
ProgressListener progressBar(std::string title);

/// How many threads a command works on.
uint32_t workingThreads();

}  // namespace anywarp::cli
