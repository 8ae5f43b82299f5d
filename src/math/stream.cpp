#include "math/stream.h"

#include <utility>

#include "math/host/host.h"
#include "runtime/library_services.h"

namespace anywarp::math {
namespace {

/// Some microseconds of work, which is what a second thread takes to join.
constexpr double kLeastParallelCost = 1 << 17;

constinit thread_local const char* currentCall = nullptr;
constinit thread_local bool callHasWork = false;

}  // namespace

void enterCall(const char* function) {
  currentCall = function;
  callHasWork = false;
}

void openDevice() { throwIfFailed(anywarp_service_entries.open()); }

bool Stream::prefersKernels() const {
  bool shared = false;
  throwIfFailed(anywarp_service_entries.sharesMemory(handle_, shared));
  // The operands of one that is waited for may be in the host's own memory.
  return !shared && blocking_ == Blocking::Asynchronous;
}

void Stream::run(const char* name, double cost, std::function<void(Host&)> operation) const {
  HostWork work{
      name, cost >= kLeastParallelCost,
      [operation = std::move(operation)](HostExecutor& place) { Host::lead(place, operation); }};
  work.call = currentCall;
  work.continuesCall = std::exchange(callHasWork, true);
  throwIfFailed(anywarp_service_entries.enqueue(handle_, std::move(work), blocking_));
}

void Stream::copy(const CopyOperation& copy) const {
  throwIfFailed(anywarp_service_entries.copy(handle_, copy, blocking_));
}

void Stream::copyToHost(const Vector& from, void* to) const {
  const auto bytes = static_cast<uint64_t>(from.size * sizeOf(from.type));
  awaited().copy({{anywarp::Side::Host, reinterpret_cast<Address>(to), {}, bytes, 1},
                  {anywarp::Side::Either, from.data, {}, bytes, 1},
                  {bytes}});
}

}  // namespace anywarp::math
