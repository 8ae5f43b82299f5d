#pragma once

#include "math/dispatch.h"
#include "math/dnn/network.h"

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

struct RecurrentStep {
  /// The gradients of the weights come after Backward, and take the weights' place.
  enum class Kind { Forward, Backward, SetWeightGradients, AddWeightGradients };

  Kind kind;
  Recurrence recurrence;
  /// Forward takes x and the first states, and gives y and the last. Backward takes the gradients
  /// of y and the last states, and gives those of x and the first.
  Address given = 0;
  States givenStates;
  Address results = 0;
  States resultStates;

  const char* name() const { return "recurrent network"; }
  double cost() const {
    return 1.0 * recurrence.inputs.tokens() * recurrence.network.weightCount();
  }
  void computeOnHost(Host& host) const;
  Verdict suitsKernels(const Capabilities& device) const;
  void launchKernels(const Stream& stream) const;

 private:
  void takeWith(auto unrolled) const {
    if (kind == Kind::Forward) {
      unrolled.forward(given, givenStates, results, resultStates);
    } else if (kind == Kind::Backward) {
      unrolled.backward(given, givenStates, results, resultStates);
    } else {
      unrolled.sumWeightGradients(kind == Kind::AddWeightGradients);
    }
  }
};

struct DropoutSeeding {
  Address state;
  uint64_t seed;

  const char* name() const { return "dropout"; }
  double cost() const { return 0; }
  void computeOnHost(Host& host) const;
  void launchKernels(const Stream& stream) const;
};

}  // namespace anywarp::math::dnn
