#include "math/random/sobol.h"

#include <bit>
#include <random>
#include <utility>

#include "math/host/host.h"
#include "math/random/sequence.h"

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
  Sobol(bool wide, bool scrambled, int64_t dimensions, uint64_t offset)
      : wide_(wide), scrambled_(scrambled), count_(dimensions), position_(offset) {}

 private:
  void fill(const Distribution& distribution, const HostVector& output,
            const Share& share) override {
    using Shape = Distribution::Shape;
    while (std::ssize(dimensions_) < count_) {
      dimensions_.emplace_back(dimensions_.size(), scrambled_);
    }
    const auto upper = [](uint64_t bits) { return static_cast<uint32_t>(bits >> 32); };
    const auto normal = [&](uint64_t bits, int width) {
      return normalQuantile(bits >> (64 - width), width);
    };
    const bool single = distribution.type == Type::F32;
    if (distribution.shape == Shape::Bits) {
      wide_ ? walk(output, share, [](uint64_t bits) { return bits; }) : walk(output, share, upper);
    } else if (distribution.shape == Shape::Poisson) {
      const PoissonTable table(distribution.mean);
      walk(output, share, [&](uint64_t bits) { return table(upper(bits)); });
    } else if (distribution.shape == Shape::Uniform && single) {
      walk(output, share, [&](uint64_t bits) { return uniformFloat(upper(bits)); });
    } else if (distribution.shape == Shape::Uniform) {
      walk(output, share, [&](uint64_t bits) {
        return wide_ ? uniformDouble(bits >> 11) : uniformDouble(upper(bits));
      });
    } else if (single) {
      walk(output, share, [&](uint64_t bits) {
        return distribution.fromStandardNormal(static_cast<float>(normal(bits, 32)));
      });
    } else {
      walk(output, share, [&](uint64_t bits) {
        return distribution.fromStandardNormal(normal(bits, wide_ ? 53 : 32));
      });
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
  bool scrambled_;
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

std::shared_ptr<Sequence> sobolSequence(bool wide, bool scrambled, int64_t dimensions,
                                        uint64_t offset) {
  return std::make_shared<Sobol>(wide, scrambled, dimensions, offset);
}

}  // namespace anywarp::math
