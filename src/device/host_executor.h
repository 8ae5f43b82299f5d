// What a device lends to HostWork: the host's cores, and a way to the device's memory.
#pragma once

#include <cstddef>
#include <string_view>

#include "device/command.h"
#include "support/error.h"

namespace anywarp {

/// Its user lies in another shared object, so no exception passes through it, either way.
class HostExecutor {
 public:
  enum class Access { Read, ReadAndWrite };
  using Task = void (*)(const void* context, uint64_t index);

  /// The work's own thread included. With Settings::deterministic it is only a number to cut the
  /// work by, and tasks must not wait for each other.
  virtual uint32_t threads() const = 0;

  /// Where the host finds a box of memory, at the same pitch, until the work ends. A device whose
  /// memory the host cannot reach gives a copy, and takes back the rows that may be written.
  /// Returns null if the work has failed. Tasks may call it.
  virtual std::byte* reach(const Pitched& box, const Extent& extent, Access access) = 0;

  /// Runs tasks 0 to `count` - 1 on the threads that are at hand, and waits for them.
  virtual void share(uint64_t count, Task task, const void* context) = 0;
  /// From now on all threads are at hand, so that up to threads() tasks may wait for each other.
  virtual void gatherThreads() = 0;

  /// Makes the failure sticky, as a kernel's fault is.
  virtual void fail(Status status, std::string_view reason) = 0;

 protected:
  ~HostExecutor() = default;
};

}  // namespace anywarp
