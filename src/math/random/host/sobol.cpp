#include "math/random/portable/sobol.h"

#include <bit>
#include <random>
#include <utility>

#include "math/host/host.h"
#include "math/random/host/sequences.h"

namespace anywarp::math {
namespace {

struct SobolSeed {
  uint32_t polynomial;  // with its first and last coefficients
  std::array<uint32_t, 18> initial;
};

// NOLINTNEXTLINE(modernize-avoid-c-arrays)
constexpr SobolSeed kSobolSeeds[kSobolDimensions] = {
#include "sobol_seeds.inc"
};

class Sobol final : public Sequence {
 public:
  explicit Sobol(const SequenceStart& start)
      : Sequence(start),
        wide_(start.engine == Engine::Sobol64),
        count_(start.ways),
        position_(start.offset) {}

 private:
  void fill(const Distribution& distribution, const HostVector& output,
            const Share& share) override {
    while (std::ssize(dimensions_) < count_) {
      dimensions_.emplace_back(dimensions_.size(), start.scrambled);
    }
    const auto upper = [](uint64_t bits) { return static_cast<uint32_t>(bits >> 32); };
    const auto walkReals = [&](const auto& reals) {
      walk(output, share, [&](uint64_t bits) { return realOfCoordinate(reals, bits, wide_); });
    };
    if (distribution.shape == DistributionShape::Bits) {
      wide_ ? walk(output, share, [](uint64_t bits) { return bits; }) : walk(output, share, upper);
    } else if (distribution.shape == DistributionShape::Poisson) {
      const PoissonTable table(distribution.mean);
      walk(output, share, [&](uint64_t bits) { return table(upper(bits)); });
    } else if (distribution.type == Type::F32) {
      walkReals(distribution.reals<float>());
    } else {
      walkReals(distribution.reals<double>());
    }
    position_ += output.size / count_;
  }

  /// In the order of the Gray code, where each point is one direction away from the last.
  template <typename Convert>
  void walk(const HostVector& output, const Share& share, const Convert& convert) const {
    constexpr int64_t kPointsInTask = 1 << 14;
    const int64_t points = output.size / count_;
    const uint64_t period = wide_ ? UINT64_MAX : UINT32_MAX;
    share(count_ * piecesOf(points, kPointsInTask), [&](int64_t task) {
      const SobolDimension& dimension = dimensions_[task % count_];
      const int64_t first = task / count_ * kPointsInTask;
      uint64_t bits = dimension.shift;
      uint64_t code = 0;
      for (int64_t point = first; point < std::min(points, first + kPointsInTask); ++point) {
        const uint64_t index = (position_ + point) & period;
        const uint64_t next = index ^ (index >> 1);
        for (uint64_t changed = code ^ next; changed != 0; changed &= changed - 1) {
          bits ^= dimension.directions[std::countr_zero(changed)];
        }
        code = next;
        output.at<decltype(convert(bits))>(task % count_ * points + point) = convert(bits);
      }
    });
  }

  bool wide_;
  int64_t count_;
  uint64_t position_;
  std::vector<SobolDimension> dimensions_;
};

}  // namespace

SobolDimension::SobolDimension(int64_t index, bool scrambled) {
  const auto& [polynomial, initial] = kSobolSeeds[index];
  const int degree = std::bit_width(polynomial) - 1;
  for (int bit = 0; bit < 64; ++bit) {
    if (degree == 0 || bit < degree) {
      directions[bit] = uint64_t{degree == 0 ? 1 : initial[bit]} << (63 - bit);
      continue;
    }
    directions[bit] = directions[bit - degree] >> degree;
    for (int back = 1; back <= degree; ++back) {
      directions[bit] ^= ((polynomial >> (degree - back)) & 1) * directions[bit - back];
    }
  }
  if (scrambled) {
    std::mt19937_64 random(index);
    shift = random();
    std::array<uint64_t, 64> images{};
    for (int digit = 0; digit < 64; ++digit) {
      images[digit] = (random() | uint64_t{1} << 63) >> (63 - digit);
    }
    for (uint64_t& direction : directions) {
      for (uint64_t rest = std::exchange(direction, 0); rest != 0; rest &= rest - 1) {
        direction ^= images[std::countr_zero(rest)];
      }
    }
  }
}

std::shared_ptr<Sequence> sobolSequence(const SequenceStart& start) {
  return std::make_shared<Sobol>(start);
}

}  // namespace anywarp::math
