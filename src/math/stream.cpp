#include "math/stream.h"

#include <utility>

#include "math/host/host.h"

namespace anywarp::math {
namespace {

/// Some microseconds of work, which is what a second thread takes to join.
constexpr double kLeastParallelCost = 1 << 17;

constinit const LibraryServices* givenServices = nullptr;
constinit thread_local const char* currentCall = nullptr;
constinit thread_local bool callHasWork = false;

}  // namespace

void useServices(const LibraryServices& services) { givenServices = &services; }

const LibraryServices& services() { return *givenServices; }

void enterCall(const char* function) {
  currentCall = function;
  callHasWork = false;
}

void openDevice() { throwIfFailed(services().open()); }

bool Stream::prefersKernels() const {
  const DeviceProperties* device = nullptr;
  throwIfFailed(services().capabilities(handle_, device));
  // The operands of one that is waited for may be in the host's own memory.
  return !device->reachesHostMemory && blocking_ == Blocking::Asynchronous;
}

void Stream::run(const char* name, double cost, std::function<void(Host&)> operation) const {
  HostWork work{
      name, cost >= kLeastParallelCost,
      [operation = std::move(operation)](HostExecutor& place) { Host::lead(place, operation); }};
  work.call = currentCall;
  work.continuesCall = std::exchange(callHasWork, true);
  throwIfFailed(services().enqueue(handle_, std::move(work), blocking_));
}

void Stream::copy(const CopyOperation& copy) const {
  throwIfFailed(services().copy(handle_, copy, blocking_));
}

void Stream::copyToHost(const Vector& from, void* to) const {
  const auto bytes = static_cast<uint64_t>(from.size * sizeOf(from.type));
  awaited().copy({{anywarp::Side::Host, reinterpret_cast<Address>(to), {}, bytes, 1},
                  {anywarp::Side::Either, from.data, {}, bytes, 1},
                  {bytes}});
}

}  // namespace anywarp::math
