#include "math/stream.h"

#include <utility>

namespace anywarp::math {
namespace {

constinit const LibraryServices* givenServices = nullptr;
constinit thread_local const char* callName = nullptr;
constinit thread_local bool callHasWork = false;

}  // namespace

void useServices(const LibraryServices& services) { givenServices = &services; }

const LibraryServices& services() { return *givenServices; }

void enterCall(const char* function) {
  callName = function;
  callHasWork = false;
}

const char* currentCall() { return callName != nullptr ? callName : "a math library"; }

InterposedCall::InterposedCall(const char* function)
    : interrupted_(std::exchange(callName, function)),
      hadWork_(std::exchange(callHasWork, false)) {}

InterposedCall::~InterposedCall() {
  callName = interrupted_;
  callHasWork = hadWork_;
}

void openDevice() { throwIfFailed(services().open()); }

const Capabilities& Stream::capabilities() const {
  const Capabilities* device = nullptr;
  throwIfFailed(services().capabilities(handle_, device));
  return *device;
}

void Stream::enqueue(HostWork work) const {
  work.call = callName;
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
