// What the host and the launches of kernels share of the pseudorandom sequences.
#pragma once

#include "math/random/portable/turns.h"
#include "math/random/sequence.h"

namespace anywarp::math {

/// Calls `function` with the std::type_identity of the engine.
template <typename Function>
decltype(auto) withEngine(Engine engine, const Function& function) {
  switch (engine) {
    case Engine::Xorwow:
      return function(std::type_identity<Xorwow>{});
    case Engine::Mrg32k3a:
      return function(std::type_identity<Mrg32k3a>{});
    case Engine::Philox:
      return function(std::type_identity<Philox>{});
    default:
      return function(std::type_identity<Twister>{});
  }
}

template <typename Source>
inline constexpr int64_t kWordsInTurn =
    std::tuple_size_v<decltype(wordsOf(std::declval<Source&>()))>;

/// The engines before `place.next` must then take one turn.
template <typename Source>
struct FirstRound {
  explicit FirstRound(const SequenceStart& start)
      : seeds(Source::seeds(start.seed, start.offset / kWordsInTurn<Source> / start.ways)),
        place{static_cast<int64_t>(start.offset / kWordsInTurn<Source> % start.ways),
              static_cast<int64_t>(start.offset % kWordsInTurn<Source>)} {}

  Source::Seeds seeds;
  TurnPlace place;
};

}  // namespace anywarp::math
