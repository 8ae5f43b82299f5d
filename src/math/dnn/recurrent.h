#pragma once

#include "math/dnn/network.h"
#include "math/stream.h"

namespace anywarp::math::dnn {

/// The hidden state and LSTM's memory of each pass and sequence. One that is absent is zero, or is
/// not wanted.
struct States {
  Address hidden = 0;
  Address memory = 0;
};

/// What the three steps of training share.
struct Recurrence {
  /// Of the tape, on which each step leaves what the later ones need.
  int64_t tapeBytes() const;

  Network network;
  Sequences inputs;
  Sequences outputs;
  Address weights;
  Address tape;  // none for inference
};

void seedDropout(const Stream& stream, const Dropout& dropout, uint64_t seed);

void runNetwork(const Stream& stream, const Recurrence& recurrence, Address x, const States& first,
                Address y, const States& last);
void propagateBack(const Stream& stream, const Recurrence& recurrence, Address dy,
                   const States& dLast, Address dx, const States& dFirst);
/// After propagateBack(). `weights` gets them.
void weightGradients(const Stream& stream, const Recurrence& recurrence, bool adds);

}  // namespace anywarp::math::dnn
