// What the math libraries need of the runtime. They are a shared object of their own, which only
// programs that use them load, so they reach the runtime through a table and get failures as
// values.
#pragma once

#include <optional>

#include "runtime/memory/transfer.h"
#include "support/error.h"

namespace anywarp {

/// A stream is the program's handle. Null is the legacy stream of the thread's context.
struct LibraryServices {
  using Failure = std::optional<Error>;

  /// Opens the devices and gives the thread a context, as a first call of the runtime API does.
  Failure (*open)() noexcept;
  /// Synchronous work cannot be captured.
  Failure (*enqueue)(void* stream, HostWork work, Blocking blocking) noexcept;
  Failure (*copy)(void* stream, const CopyOperation& copy, Blocking blocking) noexcept;
};

extern "C" [[gnu::visibility("default")]] const LibraryServices anywarp_service_entries;

}  // namespace anywarp
