// Turns a signal in kernel code into a return to the code that started the kernel.
#pragma once

#include <cstdint>

#include "device/host/machine.h"

namespace anywarp::host {

struct Recovery {
  Context home = nullptr;  // resumed after a fault; null while faults are not ours
  int signal = 0;
  uint64_t address = 0;
};

/// While it lives, a fault on this thread goes to `recovery`, if that has a home. Any other signal
/// goes to the handler that the program had before.
class FaultScope {
 public:
  explicit FaultScope(Recovery& recovery);
  FaultScope(const FaultScope&) = delete;
  FaultScope& operator=(const FaultScope&) = delete;
  ~FaultScope();

 private:
  Recovery** slot_;
};

}  // namespace anywarp::host
