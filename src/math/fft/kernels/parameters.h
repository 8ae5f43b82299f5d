#pragma once

#include "math/kernels/parameters.h"

namespace anywarp::math {

/// The lines of a box along one axis. The elements' rows go along them.
struct FourierLines {
  Elements elements;
  int64_t steps[3];  // NOLINT(modernize-avoid-c-arrays): of the other axes, the outermost first
  int64_t length;    // beyond it, nothing is stored
};

/// One pass of Stockham's algorithm, whose radix is as large as shared memory allows.
struct FourierPassParameters {
  static constexpr int kLongestRadix = 512;
  static constexpr int kElementsInBlock = 1024;
  static constexpr int kLargestPrime = 61;

  /// What an element is made of, on its way in.
  enum class Reading : uint8_t {
    Plain,     // zeros follow those that are stored
    Mirrored,  // their conjugates follow, backwards
    Chirp,     // nothing is read: it is the filter of Bluestein's convolution
    Filtered,  // times that filter's transform
  };

  FourierLines from, to;
  int64_t sides[3];  // NOLINT(modernize-avoid-c-arrays): of the other axes
  int64_t lines;
  int64_t innerLines;  // those of the axes inside this one
  int64_t length;
  int64_t done;          // the product of the earlier passes' radices
  int64_t signalLength;  // which Bluestein's `length` exceeds
  uint64_t filter;
  int radix;
  int groups;  // of `radix` elements, in a block
  bool forward;
  bool signalForward;
  Reading reading;
  bool chirpsInput;
  bool chirpsOutput;
};

}  // namespace anywarp::math
