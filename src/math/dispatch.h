// The one place that decides where an operation runs: on the host's cores, or as kernels.
//
// An operation is a struct that describes a call. Its domain declares it, defines its host code in
// host/, and, if it has kernels, launches them from kernels/.
#pragma once

#include <concepts>
#include <functional>

#include "math/stream.h"

namespace anywarp::math {

class Host;

/// Whether some code can take an operation.
class Verdict {
 public:
  static constexpr Verdict yes() { return Verdict(nullptr); }
  /// The reason is a clause, to follow "because".
  static constexpr Verdict no(const char* reason) { return Verdict(reason); }

  explicit operator bool() const { return reason_ == nullptr; }
  const char* reason() const { return reason_; }

 private:
  explicit constexpr Verdict(const char* reason) : reason_(reason) {}

  const char* reason_;
};

/// `name` is for messages. `cost` is a rough count of the multiplications or of the elements moved,
/// and says whether the host should take several threads. `computeOnHost` is called on a copy, in
/// the stream's turn.
///
/// One that may store results in the host's own memory has `bool returnsToHost()` as well.
template <typename T>
concept Operation = std::copy_constructible<T> && requires(const T operation, Host& host) {
  { operation.name() } -> std::same_as<const char*>;
  { operation.cost() } -> std::same_as<double>;
  operation.computeOnHost(host);
};

/// `launchKernels` may dispatch others. If its kernels lack some forms, an operation has
/// `Verdict suitsKernels(const Capabilities&)` as well, which queues nothing. If its host code does
/// instead, it has `Verdict suitsHost()`.
template <typename T>
concept OperationWithKernels =
    Operation<T> && requires(const T operation, Stream stream) { operation.launchKernels(stream); };

using HostCode = std::function<void(Host&)>;

namespace dispatching {

enum class Place { Host, Kernels };

/// The wanted place, or after a no the other one. The reason then goes to the debug log.
Place placeAfter(const Verdict& verdict, Place wanted, const char* name);

/// Defined in host/host.cpp.
void queueOnHost(const Stream& stream, const char* name, double cost, HostCode code);

template <OperationWithKernels T>
Verdict verdictOnKernels(const Capabilities& device, const T& operation) {
  if constexpr (requires { &T::suitsKernels; }) {
    return operation.suitsKernels(device);
  }
  return Verdict::yes();
}

/// The host's libraries are the faster where they can work in the device's memory. Elsewhere the
/// operands would have to be copied there and back.
template <OperationWithKernels T>
Place choosePlace(const Stream& stream, const T& operation) {
  const Capabilities& device = stream.capabilities();
  if (!device.reachesHostMemory) {
    return placeAfter(stream.isAwaited() ? Verdict::no("its operands may be in the host's memory")
                                         : verdictOnKernels(device, operation),
                      Place::Kernels, operation.name());
  }
  if constexpr (requires { operation.suitsHost(); }) {
    return placeAfter(operation.suitsHost(), Place::Host, operation.name());
  }
  return Place::Host;
}

template <Operation T>
Stream streamForHost(const Stream& stream, const T& operation) {
  if constexpr (requires { operation.returnsToHost(); }) {
    return stream.awaited(operation.returnsToHost());
  }
  return stream;
}

template <Operation T>
HostCode hostCodeOf(const T& operation) {
  return [operation](Host& host) { operation.computeOnHost(host); };
}

}  // namespace dispatching

/// For an operation that has no kernels. If nothing else needs its description, a closure will do.
void dispatchToHost(const Stream& stream, const char* name, double cost, HostCode code);

template <Operation T>
void dispatch(const Stream& stream, const T& operation) {
  dispatchToHost(dispatching::streamForHost(stream, operation), operation.name(), operation.cost(),
                 dispatching::hostCodeOf(operation));
}

template <OperationWithKernels T>
void dispatch(const Stream& stream, const T& operation) {
  if (dispatching::choosePlace(stream, operation) == dispatching::Place::Kernels) {
    operation.launchKernels(stream);
  } else {
    dispatching::queueOnHost(dispatching::streamForHost(stream, operation), operation.name(),
                             operation.cost(), dispatching::hostCodeOf(operation));
  }
}

}  // namespace anywarp::math
