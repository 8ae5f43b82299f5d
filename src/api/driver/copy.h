#pragma once

#include "driver_api.h"
#include "runtime/memory/transfer.h"

namespace anywarp::api {

CopyOperation copyFrom(const CUDA_MEMCPY3D& description);
CUDA_MEMCPY3D describe(const CopyOperation& copy);

/// `handle` is a CUarray or a cudaArray_t.
CopyEnd arrayEnd(const void* handle, uint64_t xBytes, uint64_t y = 0, uint64_t z = 0);

/// On the default stream.
void copySynchronously(CopyOperation copy);
void copyAsynchronously(CopyOperation copy, CUstream stream);

}  // namespace anywarp::api
