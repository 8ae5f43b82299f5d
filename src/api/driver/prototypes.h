// What libcuda exports. Only the generator reads this file.
#pragma once

#include <cuda.h>

// From cudaProfiler.h, which comes in a package of its own.
CUresult cuProfilerInitialize(const char* configFile, const char* outputFile, int outputMode);
CUresult cuProfilerStart();
CUresult cuProfilerStop();
