#pragma once

#include "math/operands.h"
#include "runtime/library_services.h"
#include "runtime/memory/transfer.h"

namespace anywarp::math {

/// The layer above hands in the way to the runtime, before it calls anything else.
void useServices(const LibraryServices& services);
const LibraryServices& services();

/// Gives the calling thread a device, and throws if there is none to be had.
void openDevice();

/// Names the function of the API that the calling thread is in, for the work that it submits.
void enterCall(const char* function);
const char* currentCall();

/// While it lives, work is submitted for an earlier call, in the middle of the current one.
class InterposedCall {
 public:
  explicit InterposedCall(const char* function);
  InterposedCall(const InterposedCall&) = delete;
  InterposedCall& operator=(const InterposedCall&) = delete;
  ~InterposedCall();

 private:
  const char* interrupted_;
  bool hadWork_;
};

/// A stream of the program's, on which operations are ordered or captured.
class Stream {
 public:
  Stream() = default;
  explicit Stream(void* handle) : handle_(handle) {}

  void* handle() const { return handle_; }

  /// The same stream, for a caller that waits for what it submits.
  Stream awaited(bool wanted = true) const {
    Stream stream = *this;
    stream.blocking_ = wanted ? Blocking::Synchronous : blocking_;
    return stream;
  }
  bool isAwaited() const { return blocking_ == Blocking::Synchronous; }

  /// Of the stream's device.
  const Capabilities& capabilities() const;

  /// As a part of the current call. Operations get here through math/dispatch.h.
  void enqueue(HostWork work) const;
  void copy(const CopyOperation& copy) const;
  /// Of contiguous elements. It waits.
  void copyToHost(const Vector& from, void* to) const;

 private:
  void* handle_ = nullptr;
  Blocking blocking_ = Blocking::Asynchronous;
};

}  // namespace anywarp::math
