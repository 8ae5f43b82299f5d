#include "math/stream.h"

#include "math/host/host.h"
#include "runtime/library_services.h"

namespace anywarp::math {
namespace {

/// Some microseconds of work, which is what a second thread takes to join.
constexpr double kLeastParallelCost = 1 << 17;

void throwIfFailed(const LibraryServices::Failure& failure) {
  if (failure) {
    throw Error(*failure);
  }
}

}  // namespace

void openDevice() { throwIfFailed(anywarp_service_entries.open()); }

void Stream::run(const char* name, double cost, std::function<void(Host&)> operation) const {
  HostWork work{
      name, cost >= kLeastParallelCost,
      [operation = std::move(operation)](Workplace& place) { Host::lead(place, operation); }};
  throwIfFailed(anywarp_service_entries.enqueue(handle_, std::move(work), blocking_));
}

void Stream::copy(const CopyOperation& copy) const {
  throwIfFailed(anywarp_service_entries.copy(handle_, copy, blocking_));
}

}  // namespace anywarp::math
