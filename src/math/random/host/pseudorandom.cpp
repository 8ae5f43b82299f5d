#include "math/host/host.h"
#include "math/random/host/sequences.h"
#include "math/random/interleaving.h"

namespace anywarp::math {
namespace {

template <typename Source>
class Interleaved final : public Sequence {
 public:
  explicit Interleaved(const SequenceStart& start) : Sequence(start) {}

 private:
  void seed() {
    const FirstRound<Source> round(start);
    engines_.resize(start.ways);
    for (int64_t index = 0; index < start.ways; ++index) {
      if constexpr (requires { &Source::Seeds::following; }) {
        if (index > 0) {
          engines_[index] = round.seeds.following(engines_[index - 1]);
          continue;
        }
      }
      round.seeds.start(engines_[index], index);
    }
    place_ = round.place;
    for (int64_t index = 0; index < place_.next; ++index) {
      engines_[index]();
    }
  }

  void fill(const Distribution& distribution, const HostVector& output,
            const Share& share) override {
    if (engines_.empty()) {
      seed();
    }
    if (distribution.shape == DistributionShape::Bits) {
      takeTurns(output, share, [](Source& engine) { return wordsOf(engine); });
    } else if (distribution.shape == DistributionShape::Poisson) {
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
      const Reals<T> reals = distribution.reals<T>();
      takeTurns(output, share, [&](Source& engine) { return normalsOf(engine, reals); });
    } else {
      takeTurns(output, share, [](Source& engine) { return uniformsOf(engine, T{}); });
    }
  }

  template <typename Turn>
  void takeTurns(const HostVector& output, const Share& share, const Turn& turn) {
    using Numbers = decltype(turn(engines_[0]));
    constexpr int64_t kSize = std::tuple_size_v<Numbers>;
    constexpr int64_t kEnginesInTask = 256;
    auto* const numbers = &output.at<typename Numbers::value_type>(0);
    const int64_t ways = start.ways;
    const int64_t taken = place_.taken;
    const int64_t end = taken + output.size;
    const int64_t turns = piecesOf(end, kSize);
    const auto take = [&](int64_t index, Source& engine) {
      const int64_t first = index * kSize;
      if (first >= taken && first + kSize <= end) {
        std::ranges::copy(turn(engine), numbers + (first - taken));
        return;
      }
      Source ahead = engine;
      const Numbers all = turn(first + kSize <= end ? engine : ahead);
      for (int64_t at = std::max(first, taken); at < std::min(first + kSize, end); ++at) {
        numbers[at - taken] = all[at - first];
      }
    };
    share(piecesOf(std::min(turns, ways), kEnginesInTask), [&](int64_t task) {
      const int64_t first = task * kEnginesInTask;
      const int64_t width = std::min(kEnginesInTask, ways - first);
      for (int64_t round = first; round < turns; round += ways) {
        for (int64_t way = 0; way < std::min(width, turns - round); ++way) {
          const int64_t engine = place_.next + first + way;
          take(round + way, engines_[engine < ways ? engine : engine - ways]);
        }
      }
    });
    place_ = place_.after(output.size, kSize, ways);
  }

  std::vector<Source> engines_;  // made by the first draw
  TurnPlace place_{};
};

}  // namespace

std::shared_ptr<Sequence> pseudorandomSequence(const SequenceStart& start) {
  return withEngine(start.engine, [&]<typename Source>(std::type_identity<Source>) {
    return std::shared_ptr<Sequence>(std::make_shared<Interleaved<Source>>(start));
  });
}

}  // namespace anywarp::math
