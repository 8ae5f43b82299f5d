// What happens around every call into NCCL. The generated entry points use it.
#pragma once

#include <cuda.h>

#include <string>

#include "collectives/protocol.h"
#include "nccl_api.h"

namespace anywarp::nccl {

/// Turns the exception being handled into a code, and prints its message if it is new.
ncclResult_t failure(const char* function) noexcept;
ncclResult_t codeFor(const char* function, const collectives::Failure& failure);
/// Serves a function that we do not implement.
ncclResult_t refuse(const char* function) noexcept;

/// Throws an invalid argument, with the message, unless it holds.
void demand(bool holds, const char* otherwise);
void checkDriver(CUresult result);

/// Makes a context the thread's for as long as it lives.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context) { checkDriver(cuCtxPushCurrent(context)); }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() { cuCtxPopCurrent(nullptr); }
};

}  // namespace anywarp::nccl
