// Discrete Fourier transforms, not normalized.
#pragma once

#include "math/dispatch.h"

namespace anywarp::math {

/// The batch comes first. A transform of fewer than three dimensions has sides of 1 next.
using Axes = std::array<int64_t, 4>;
inline constexpr size_t kLastAxis = 3;

template <typename Pointer>
struct BasicSignal {
  Type type{};
  Pointer data{};
  Axes steps{};  // in elements, and not negative
};

using Signal = BasicSignal<Address>;

/// If one of the signals is real, the other has only the first half of its last axis, plus one. The
/// input is kept, unless the output overlaps it.
struct FourierTransform {
  Axes sides;
  Signal input;
  Signal output;
  bool forward;

  Axes storedSides(const Signal& signal) const;
  /// From the first element to the last.
  Vector spanOf(const Signal& signal) const;
  bool overlaps() const;

  const char* name() const { return "fft"; }
  double cost() const;
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;
};

inline void transform(const Stream& stream, const FourierTransform& transform) {
  dispatch(stream, transform);
}

}  // namespace anywarp::math
