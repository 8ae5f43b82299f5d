#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <variant>
#include <vector>

namespace anywarp {

class Kernel;
class KernelHost;
class Queue;
class HostExecutor;

/// A pointer as the program sees it. Only the device knows whether the host can follow it.
using Address = uint64_t;
using Ticket = uint64_t;

struct Dim3 {
  uint32_t x = 1;
  uint32_t y = 1;
  uint32_t z = 1;

  bool operator==(const Dim3&) const = default;
  uint64_t count() const { return uint64_t{x} * y * z; }
};

/// The runtime has checked the shape against the device's limits.
struct Launch {
  std::shared_ptr<const Kernel> kernel;
  std::shared_ptr<const std::vector<Address>> variables;  // by slot; may be null if there are none
  Dim3 grid;
  Dim3 block;
  uint32_t dynamicSharedBytes = 0;
  bool cooperative = false;
  std::optional<Dim3> cluster;  // in blocks; it divides the grid
  std::vector<std::byte> parameters;
  std::shared_ptr<const KernelHost> host;
};

/// A box of bytes.
struct Extent {
  uint64_t rowBytes = 0;
  uint64_t rows = 1;
  uint64_t slices = 1;
};

/// Where a box lies in host or device memory.
struct Pitched {
  Address address = 0;
  uint64_t rowPitch = 0;
  uint64_t slicePitch = 0;
};

struct Copy {
  Pitched destination;
  Pitched source;
  Extent extent;
  std::shared_ptr<const void> staging;  // kept alive until the copy is done
};

struct Fill {
  Pitched destination;
  Extent extent;
  uint32_t pattern = 0;
  uint32_t patternBytes = 1;  // 1, 2 or 4
};

/// Runs on some host thread, even after a fault. It may block, and must not throw.
struct HostCall {
  std::function<void()> function;
  bool mayWait = true;
};

/// Our own computation on the host's cores, such as a math library's. Like a launch, it is skipped
/// after a fault. It must not throw.
struct HostWork {
  const char* name = nullptr;  // for messages
  bool parallel = false;       // whether it is worth more than one thread
  std::function<void(HostExecutor&)> function;
  bool mayWait = false;        // for other queues or processes, and so holds no core
  const char* call = nullptr;  // the API's function, for the profile
  bool continuesCall = false;
};

/// Holds back the queue until another has finished a ticket.
struct WaitFor {
  std::shared_ptr<Queue> queue;
  Ticket ticket = 0;
};

/// Stores the device's clock.
struct Timestamp {
  std::shared_ptr<uint64_t> nanoseconds;
};

using Command = std::variant<Launch, Copy, Fill, HostCall, HostWork, WaitFor, Timestamp>;

}  // namespace anywarp
