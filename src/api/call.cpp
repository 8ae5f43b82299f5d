#include "api/call.h"

#include <new>
#include <utility>

#include "api/error_codes.h"
#include "api/messages.h"
#include "runtime/platform.h"
#include "runtime/rejection.h"
#include "runtime/skipped_launches.h"
#include "support/log.h"

namespace anywarp::api {
namespace {

constexpr int kUnknownErrorCode = 999;

constinit thread_local Call call;
constinit thread_local int lastError = 0;
constinit thread_local bool skippingLaunch = false;
constinit thread_local bool lastErrorIsOfSkippedLaunch = false;

int codeOfException(Api api, const char* function) {
  try {
    throw;
  } catch (const Error& error) {
    reportFailure(function, error);
    return errorCode(api, error.status());
  } catch (const std::bad_alloc&) {
    return errorCode(api, Status::OutOfMemory);
  } catch (const std::length_error&) {
    return errorCode(api, Status::OutOfMemory);
  } catch (const std::exception& error) {
    reportFailure(function, {Status::LaunchFailed, formatted("{}: {}", function, error.what())});
    return kUnknownErrorCode;
  }
}

}  // namespace

void enter(Api api, DefaultStream defaultStream) {
  call = {api, defaultStream};
  if (!platformInitialized()) {
    if (api == Api::Runtime) {
      initializePlatform();
    }
    deviceCount();
  }
}

const Call& currentCall() { return call; }

void resume(const Call& interrupted) { call = interrupted; }

int failure(Api api, const char* function) noexcept {
  int code = kUnknownErrorCode;
  try {
    code = codeOfException(api, function);
    logLine(LogLevel::Debug, "{} returns error {}", function, code);
  } catch (...) {  // NOLINT(bugprone-empty-catch): no memory for the message; the code must do
  }
  if (api == Api::Runtime && code != kNotReadyCode) {
    lastError = code;
    lastErrorIsOfSkippedLaunch = std::exchange(skippingLaunch, false);
  }
  return code;
}

int refuse(Api api, const char* function) noexcept {
  try {
    // NVIDIA's own NVML answers so for much, and programs expect it.
    expect(api != Api::Management, Status::NotSupported);
    fail(Status::NotSupported, "{} is not supported. docs/coverage.md lists what is.", function);
  } catch (...) {
    return failure(api, function);
  }
}

int lastRuntimeError() { return lastError; }

int takeLastRuntimeError() {
  if (std::exchange(lastErrorIsOfSkippedLaunch, false)) {
    collectSkippedLaunches();
  }
  return std::exchange(lastError, 0);
}

void noteSkippedLaunch() { skippingLaunch = true; }

}  // namespace anywarp::api
