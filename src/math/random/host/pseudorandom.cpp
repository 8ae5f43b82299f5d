// cuRAND's order: subsequences take turns, and a turn gives one number, one pair of normal ones, or
// with Philox four numbers.
#include <utility>

#include "math/host/host.h"
#include "math/random/host/engines.h"
#include "math/random/sequence.h"

namespace anywarp::math {
namespace {

using Shape = Distribution::Shape;

template <typename T, size_t kSize>
auto mapped(const std::array<T, kSize>& values, const auto& function) {
  std::array<decltype(function(T{})), kSize> results;
  std::ranges::transform(values, results.begin(), function);
  return results;
}

double uniformOfPair(uint32_t low, uint32_t high) {
  return uniformDouble(low ^ (uint64_t{high} << 21));
}

// What each engine gives in a turn.

auto wordsOf(auto& engine) { return std::array{engine()}; }
auto wordsOf(Philox& engine) { return engine(); }
auto wordsOf(Mrg32k3a& engine) {
  return std::array{static_cast<uint32_t>(static_cast<uint64_t>(engine() * 1.000000048662))};
}

auto uniformsOf(auto& engine, float /*type*/) { return mapped(wordsOf(engine), uniformFloat); }
auto uniformsOf(Twister& engine, double /*type*/) { return std::array{uniformDouble(engine())}; }
auto uniformsOf(Xorwow& engine, double /*type*/) {
  const uint32_t low = engine();
  return std::array{uniformOfPair(low, engine())};
}
auto uniformsOf(Philox& engine, double /*type*/) {
  const auto a = engine();
  const auto b = engine();
  return std::array{uniformOfPair(a[0], a[1]), uniformOfPair(a[2], a[3]), uniformOfPair(b[0], b[1]),
                    uniformOfPair(b[2], b[3])};
}
auto uniformsOf(Mrg32k3a& engine, double /*type*/) {
  return std::array{engine() * 2.3283065498378288e-10};
}
auto uniformsOf(Mrg32k3a& engine, float /*type*/) {
  return std::array{static_cast<float>(uniformsOf(engine, 0.0)[0])};
}

template <typename T>
auto normalsOf(auto& engine, T type) {
  const T first = uniformsOf(engine, type)[0];
  return boxMuller(first, uniformsOf(engine, type)[0]);
}
template <typename T>
auto normalsOf(Twister& engine, T /*type*/) {
  return std::array{static_cast<T>(normalQuantile(engine(), 32))};
}
template <typename T>
auto normalsOf(Philox& engine, T type) {
  const auto uniforms = uniformsOf(engine, type);
  const auto a = boxMuller(uniforms[0], uniforms[1]);
  const auto b = boxMuller(uniforms[2], uniforms[3]);
  return std::array{a[0], a[1], b[0], b[1]};
}

template <typename Source>
class Interleaved final : public Sequence {
 public:
  Interleaved(uint64_t seed, int64_t ways, uint64_t offset)
      : seed_(seed), ways_(ways), offset_(offset) {}

 private:
  void start() {
    constexpr uint64_t kTurn = std::tuple_size_v<decltype(wordsOf(std::declval<Source&>()))>;
    engines_ = Source::subsequences(seed_, ways_, offset_ / kTurn / ways_);
    taken_ = static_cast<int64_t>(offset_ % kTurn);
    for (; std::cmp_less(next_, offset_ / kTurn % ways_); ++next_) {
      engines_[next_]();
    }
  }

  void fill(const Distribution& distribution, const HostVector& output,
            const Share& share) override {
    if (engines_.empty()) {
      start();
    }
    if (distribution.shape == Shape::Bits) {
      takeTurns(output, share, [](Source& engine) { return wordsOf(engine); });
    } else if (distribution.shape == Shape::Poisson) {
      const PoissonTable table(distribution.mean);
      takeTurns(output, share, [&](Source& it) { return mapped(wordsOf(it), std::cref(table)); });
    } else if (distribution.type == Type::F32) {
      fillReals<float>(distribution, output, share);
    } else {
      fillReals<double>(distribution, output, share);
    }
  }

  template <typename T>
  void fillReals(const Distribution& distribution, const HostVector& output, const Share& share) {
    if (distribution.isNormal()) {
      takeTurns(output, share, [&](Source& engine) {
        return mapped(normalsOf(engine, T{}),
                      [&](T x) { return distribution.fromStandardNormal(x); });
      });
    } else {
      takeTurns(output, share, [](Source& engine) { return uniformsOf(engine, T{}); });
    }
  }

  /// An engine whose turn is cut short stays where it was, and the next draw takes the rest.
  template <typename Turn>
  void takeTurns(const HostVector& output, const Share& share, const Turn& turn) {
    using Numbers = decltype(turn(engines_[0]));
    constexpr int64_t kSize = std::tuple_size_v<Numbers>;
    constexpr int64_t kEnginesInTask = 256;
    auto* const numbers = &output.at<typename Numbers::value_type>(0);
    const int64_t end = taken_ + output.size;
    const int64_t turns = piecesOf(end, kSize);
    const auto take = [&](int64_t index, Source& engine) {
      const int64_t first = index * kSize;
      if (first >= taken_ && first + kSize <= end) {
        std::ranges::copy(turn(engine), numbers + (first - taken_));
        return;
      }
      Source ahead = engine;
      const Numbers all = turn(first + kSize <= end ? engine : ahead);
      for (int64_t at = std::max(first, taken_); at < std::min(first + kSize, end); ++at) {
        numbers[at - taken_] = all[at - first];
      }
    };
    share(piecesOf(std::min(turns, ways_), kEnginesInTask), [&](int64_t task) {
      const int64_t first = task * kEnginesInTask;
      const int64_t width = std::min(kEnginesInTask, ways_ - first);
      for (int64_t round = first; round < turns; round += ways_) {
        for (int64_t way = 0; way < std::min(width, turns - round); ++way) {
          const int64_t engine = next_ + first + way;
          take(round + way, engines_[engine < ways_ ? engine : engine - ways_]);
        }
      }
    });
    next_ = (next_ + end / kSize) % ways_;
    taken_ = end % kSize;
  }

  uint64_t seed_;
  int64_t ways_;
  uint64_t offset_;
  std::vector<Source> engines_;  // made by the first draw
  int64_t next_ = 0;             // whose turn it is
  int64_t taken_ = 0;            // of that turn's numbers
};

}  // namespace

std::shared_ptr<Sequence> pseudorandomSequence(Engine engine, uint64_t seed, int64_t ways,
                                               uint64_t offset) {
  switch (engine) {
    case Engine::Xorwow:
      return std::make_shared<Interleaved<Xorwow>>(seed, ways, offset);
    case Engine::Mrg32k3a:
      return std::make_shared<Interleaved<Mrg32k3a>>(seed, ways, offset);
    case Engine::Philox:
      return std::make_shared<Interleaved<Philox>>(seed, ways, offset);
    default:
      return std::make_shared<Interleaved<Twister>>(seed, ways, offset);
  }
}

}  // namespace anywarp::math
