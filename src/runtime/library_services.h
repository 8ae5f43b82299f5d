// What the math libraries and NCCL need of the runtime. Each is a shared object of its own, which
// only programs that use it load, so it is handed a table of functions and gets failures as values.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "device/device.h"
#include "runtime/memory/transfer.h"
#include "support/error.h"

namespace anywarp {

struct LibraryLaunch {
  const char* ptx;  // lasts as long as the process
  std::string_view kernel;
  Dim3 grid;
  Dim3 block;
  std::span<const std::byte> parameters;
};

/// A stream's last calls, which their library has not submitted yet.
class HeldCalls {
 public:
  virtual ~HeldCalls() = default;

  /// On any thread. Whatever stream it names to the services, they take the one that held it.
  virtual void submit() noexcept = 0;
};

/// Device memory that outlives calls, graphs and contexts. Its last owner waits for the device.
using LastingMemory = std::shared_ptr<const Address>;

/// A stream is the program's handle. Null is the legacy stream of the thread's context.
struct LibraryServices {
  using Failure = std::optional<Error>;

  /// Opens the devices and gives the thread a context, as a first call of the runtime API does.
  Failure (*open)() noexcept;
  /// Synchronous work cannot be captured.
  Failure (*enqueue)(void* stream, HostWork work, Blocking blocking) noexcept;
  Failure (*copy)(void* stream, const CopyOperation& copy, Blocking blocking) noexcept;
  /// Those of the stream's device. They last as long as the process.
  Failure (*capabilities)(void* stream, const Capabilities*& answer) noexcept;
  Failure (*launch)(void* stream, const LibraryLaunch& launch) noexcept;
  /// In the stream's order.
  Failure (*allocate)(void* stream, uint64_t bytes, Address& address) noexcept;
  Failure (*free)(void* stream, Address address) noexcept;
  /// As in runtime/held_calls.h. A stream that is being captured holds nothing.
  Failure (*hold)(void* stream, std::unique_ptr<HeldCalls> calls) noexcept;
  Failure (*visitHeld)(void* stream, const std::function<void(HeldCalls&)>& visit) noexcept;
  /// Neither pinned nor managed.
  bool (*isDeviceMemory)(Address address) noexcept;

  /// On the stream's device, but at once and outside any capture. Zeros follow the contents.
  Failure (*keep)(void* stream, std::span<const std::byte> contents, uint64_t bytes,
                  LastingMemory& memory) noexcept;
};

inline void throwIfFailed(const LibraryServices::Failure& failure) {
  if (failure) {
    throw Error(*failure);
  }
}

}  // namespace anywarp
