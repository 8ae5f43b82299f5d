#pragma once

#include <cuda.h>

namespace harness {

/// What the program ipc_peer reads from its standard input. It appends the digit 2 to the first
/// word of the memory, after the event if there is one.
struct PeerRequest {
  enum class Kind { Allocation, Pool, Mapping };

  Kind kind = Kind::Allocation;
  CUipcMemHandle memory{};
  bool hasEvent = false;
  CUipcEventHandle event{};
  int descriptor = -1;
  CUmemPoolPtrExportData pointer{};
  size_t bytes = 0;
};

}  // namespace harness
