#pragma once

#include "inspect/program_files.h"
#include "inspect/report.h"

namespace anywarp::inspect {

/// Adds how the file reaches CUDA, and the libraries and functions that it would not find.
void inspectLinkage(const ProgramFile& file, bool inFolder, FileReport& report);

}  // namespace anywarp::inspect
