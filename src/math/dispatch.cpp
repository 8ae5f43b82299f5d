#include "math/dispatch.h"

#include <utility>

#include "support/log.h"

namespace anywarp::math {
namespace {

void logFallback(const char* name, dispatching::Place place, const char* reason) {
  logLine(LogLevel::Debug, "{}: {} runs {}, because {}", currentCall(), name,
          place == dispatching::Place::Host ? "on the host" : "as kernels", reason);
}

}  // namespace

dispatching::Place dispatching::placeAfter(const Verdict& verdict, Place wanted, const char* name) {
  if (verdict) {
    return wanted;
  }
  const Place other = wanted == Place::Host ? Place::Kernels : Place::Host;
  logFallback(name, other, verdict.reason());
  return other;
}

void dispatchToHost(const Stream& stream, const char* name, double cost, HostCode code) {
  if (logEnabled(LogLevel::Debug) && !stream.capabilities().reachesHostMemory) {
    logFallback(name, dispatching::Place::Host, "it has no kernels");
  }
  dispatching::queueOnHost(stream, name, cost, std::move(code));
}

}  // namespace anywarp::math
