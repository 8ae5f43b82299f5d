#pragma once

#include <string>

#include "support/file.h"

namespace anywarp::cli {

/// Builds a .cu file with nvcc, and returns the executable, which has no name on disk.
File buildSourceProgram(const std::string& source);

}  // namespace anywarp::cli
