#pragma once

#include <cstdint>
#include <source_location>
#include <stdexcept>
#include <string>

#include "support/format.h"

namespace anywarp {

/// Why something failed. Each replaced library maps these to its own codes.
enum class Status : uint32_t {
  InvalidValue,
  InvalidSetting,
  OutOfMemory,
  NotSupported,
  OperatingSystem,

  // Misuse of the API.
  NotInitialized,
  NoDevice,
  InvalidDevice,
  InvalidContext,
  ContextDestroyed,
  InvalidHandle,
  IllegalState,
  NotPermitted,
  NotReady,
  NotFound,
  FileNotFound,
  InvalidFunction,
  InvalidSymbol,
  InvalidPitch,
  InvalidDirection,
  InvalidChannelFormat,
  InvalidFilter,
  UnsupportedLimit,
  PeerAlreadyEnabled,
  PeerNotEnabled,
  AlreadyRegistered,
  NotRegistered,

  // Stream capture and graphs.
  CaptureUnsupported,
  CaptureInvalidated,
  CaptureMerge,
  CaptureUnmatched,
  CaptureUnjoined,
  CaptureIsolation,
  CaptureImplicit,
  CaptureWrongThread,
  CapturedEvent,
  GraphUpdateFailed,
  LossyQuery,

  // Loading and compiling.
  InvalidImage,
  NoPtx,
  InvalidPtx,
  UnsupportedPtx,
  UnsupportedPtxVersion,
  UnresolvedSymbol,
  CompilerFailed,

  // Launching.
  InvalidConfiguration,
  OutOfResources,
  MissingConfiguration,
  CooperativeTooLarge,
  InvalidClusterSize,

  // Faults in a running kernel.
  IllegalAddress,
  IllegalInstruction,
  AssertionFailed,
  LaunchFailed,
};

/// A failure that the user can act on. The message says what failed, where, and what to do next.
class Error : public std::runtime_error {
 public:
  Error(Status status, const std::string& message) : std::runtime_error(message), status_(status) {}

  Status status() const { return status_; }

 private:
  Status status_;
};

template <typename... Arguments>
[[noreturn]] void fail(Status status, std::format_string<const Arguments&...> pattern,
                       const Arguments&... arguments) {
  throw Error(status, formatted(pattern, arguments...));
}

/// A bug in anywarp.
class InternalError : public std::logic_error {
 public:
  explicit InternalError(std::string_view message,
                         std::source_location where = std::source_location::current());
};

/// Checks an invariant, in every build type.
inline void require(bool holds, const char* invariant,
                    std::source_location where = std::source_location::current()) {
  if (!holds) {
    throw InternalError(invariant, where);
  }
}

}  // namespace anywarp
