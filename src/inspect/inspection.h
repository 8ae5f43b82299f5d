#pragma once

#include "inspect/program_files.h"
#include "inspect/report.h"
#include "support/parallel.h"

namespace anywarp::inspect {

/// Says whether the files will work on the CPU, without running them.
Report inspectFiles(const ProgramFiles& files, uint32_t threads, const ProgressListener& listener);

}  // namespace anywarp::inspect
