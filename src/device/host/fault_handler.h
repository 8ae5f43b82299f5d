// Turns a signal in kernel code into a return to the code that started the kernel.
#pragma once

#include <csignal>
#include <cstdint>

#include "device/host/machine.h"

namespace anywarp::host {

struct Recovery {
  Context home = nullptr;  // resumed after a fault; null while faults are not ours
  int signal = 0;
  uint64_t address = 0;
};

/// Installs the handlers, once. The first FaultScope would do it.
void catchKernelFaults();

/// From a handler: does what `next`, the action that it displaced, would have done.
void forwardSignal(struct sigaction& next, int signal, siginfo_t* details, void* interrupted);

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
