#include "api/nccl/call.h"

#include <array>
#include <mutex>
#include <set>

#include "api/library_services.h"
#include "api/nccl/group.h"
#include "runtime/rejection.h"
#include "support/log.h"
#include "support/process_wide.h"

namespace anywarp::nccl {
namespace {

/// In the order of collectives::Fault.
constexpr std::array kFaultCodes{ncclInternalError, ncclInvalidUsage, ncclSystemError,
                                 ncclRemoteError, ncclInvalidUsage};

/// Each stays where it is, as a program may hold on to one.
struct Messages {
  std::mutex mutex;
  std::set<std::string> all;
  const char* last = "";
};

void remember(const char* function, std::string_view reason) {
  auto& messages = processWide<Messages>();
  const std::scoped_lock lock(messages.mutex);
  const auto [message, isNew] = messages.all.insert(
      formatted("{}: {}{}", function, reason.empty() ? "an argument is not valid" : reason,
                reason.ends_with('.') ? "" : "."));
  messages.last = message->c_str();
  if (isNew) {
    logLine(LogLevel::Error, "{}", *message);
  }
}

ncclResult_t codeOfException(const char* function) {
  try {
    throw;
  } catch (const collectives::Failure& failure) {
    return codeFor(function, failure);
  } catch (const Error& error) {
    remember(function, error.what());
    return error.status() == Status::InvalidValue || error.status() == Status::InvalidSetting
               ? ncclInvalidArgument
               : ncclUnhandledCudaError;
  } catch (const std::exception& error) {
    remember(function, error.what());
    return ncclSystemError;
  }
}

}  // namespace

ncclResult_t failure(const char* function) noexcept {
  try {
    spoilGroup(std::current_exception());
    return codeOfException(function);
  } catch (...) {
    return ncclSystemError;  // there was no memory for the message
  }
}

ncclResult_t codeFor(const char* function, const collectives::Failure& failure) {
  remember(function, failure.what());
  return kFaultCodes.at(static_cast<size_t>(failure.fault()));
}

ncclResult_t refuse(const char* function) noexcept {
  try {
    throw collectives::Failure(collectives::Fault::Usage,
                               "it is not supported. docs/nccl.md lists what is");
  } catch (...) {
    return failure(function);
  }
}

void demand(bool holds, const char* otherwise) {
  if (!holds) {
    throw Error(Status::InvalidValue, otherwise);
  }
}

void checkDriver(CUresult result) {
  if (const char* text = "an unknown error"; result != CUDA_SUCCESS) {
    cuGetErrorString(result, &text);
    fail(Status::IllegalState, "CUDA says: {}", text);
  }
}

}  // namespace anywarp::nccl

namespace anywarp {

void nccl::ncclGetVersion(int* version) { pointee(version) = NCCL_VERSION_CODE; }

const char* nccl::ncclGetErrorString(ncclResult_t result) {
  constexpr std::array kTexts{"no error",
                              "unhandled cuda error",
                              "unhandled system error",
                              "internal error",
                              "invalid argument",
                              "invalid usage",
                              "remote process exited or there was a network error",
                              "NCCL operation in progress",
                              "timeout"};
  return static_cast<size_t>(result) < kTexts.size() ? kTexts.at(result) : "unknown result code";
}

const char* nccl::ncclGetLastError(ncclComm_t /*communicator*/) {
  auto& messages = processWide<Messages>();
  const std::scoped_lock lock(messages.mutex);
  return messages.last;
}

void nccl::ncclMemAlloc(void** pointer, size_t bytes) {
  pointee(pointer) = nullptr;
  throwIfFailed(anywarp_service_entries.open());
  if (bytes != 0) {
    checkDriver(cuMemAlloc(reinterpret_cast<CUdeviceptr*>(pointer), bytes));
  }
}

void nccl::ncclMemFree(void* pointer) {
  throwIfFailed(anywarp_service_entries.open());
  checkDriver(cuMemFree(reinterpret_cast<CUdeviceptr>(pointer)));
}

}  // namespace anywarp
