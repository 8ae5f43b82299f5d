// XORWOW and MRG32k3a are linear, so a power of one step's matrix skips any number of words.
#include "math/random/host/engines.h"

namespace anywarp::math {
namespace {

/// A linear map, as the images of the unit vectors of `Space`.
template <typename Space>
class LinearMap {
 public:
  using State = Space::State;

  template <typename Step>
  explicit LinearMap(const Step& step) {
    for (size_t index = 0; index < images_.size(); ++index) {
      images_[index] = step(Space::unit(index));
    }
  }

  State operator()(const State& state) const {
    State sum{};
    for (size_t index = 0; index < images_.size(); ++index) {
      Space::addMultiple(sum, images_[index], Space::coordinate(state, index));
    }
    return sum;
  }

  LinearMap squared() const {
    return LinearMap([&](const State& state) { return (*this)((*this)(state)); });
  }

 private:
  std::array<State, Space::kDimensions> images_;
};

struct XorwowSpace {
  using State = Xorwow::Bits;
  static constexpr size_t kDimensions = 160;

  static State unit(size_t index) {
    State state{};
    state[index / 32] = 1U << (index % 32);
    return state;
  }

  static uint32_t coordinate(const State& state, size_t index) {
    return (state[index / 32] >> (index % 32)) & 1;
  }

  static void addMultiple(State& sum, const State& term, uint32_t factor) {
    for (size_t word = 0; word < sum.size(); ++word) {
      sum[word] ^= term[word] & -factor;
    }
  }
};

template <uint64_t kModulus>
struct ResidueSpace {
  using State = Mrg32k3a::Component;
  static constexpr size_t kDimensions = 3;

  static State unit(size_t index) {
    State state{};
    state[index] = 1;
    return state;
  }

  static uint32_t coordinate(const State& state, size_t index) { return state[index]; }

  static void addMultiple(State& sum, const State& term, uint64_t factor) {
    for (size_t index = 0; index < sum.size(); ++index) {
      sum[index] = static_cast<uint32_t>((sum[index] + term[index] * factor) % kModulus);
    }
  }
};

/// Sets one part of each engine, from that of the first. They lie 2^`spacing` steps apart.
template <typename Space, typename Engine>
void spreadOut(std::vector<Engine>& engines, typename Space::State Engine::* part, int spacing,
               uint64_t skipped) {
  LinearMap<Space> jump([&](const Space::State& state) {
    Engine engine{};
    engine.*part = state;
    engine();
    return engine.*part;
  });
  for (int bit = 0; bit < spacing; ++bit, skipped >>= 1, jump = jump.squared()) {
    if (skipped % 2 != 0) {
      engines[0].*part = jump(engines[0].*part);
    }
  }
  for (size_t index = 1; index < engines.size(); ++index) {
    engines[index].*part = jump(engines[index - 1].*part);
  }
}

}  // namespace

std::vector<Xorwow> Xorwow::subsequences(uint64_t seed, size_t count, uint64_t skipped) {
  const uint32_t a = 1099087573U * (static_cast<uint32_t>(seed) ^ 0xAAD26B49);
  const uint32_t b = 2591861531U * (static_cast<uint32_t>(seed >> 32) ^ 0xF7DCEFDD);
  std::vector engines(
      count, Xorwow{{123456789 + a, 362436069 ^ a, 521288629 + b, 88675123 ^ b, 5783321 + a},
                    6615241 + a + b + kIncrement * static_cast<uint32_t>(skipped)});
  spreadOut<XorwowSpace>(engines, &Xorwow::bits, 67, skipped);
  return engines;
}

std::vector<Mrg32k3a> Mrg32k3a::subsequences(uint64_t seed, size_t count, uint64_t skipped) {
  const uint64_t a = seed == 0 ? 1 : static_cast<uint32_t>(seed) ^ 0x55555555;
  const uint64_t b = seed == 0 ? 1 : (seed >> 32) ^ 0xAAAAAAAA;
  const auto component = [](uint64_t outer, uint64_t inner, uint64_t modulus) {
    const auto scaled = [&](uint64_t it) { return static_cast<uint32_t>(12345 * it % modulus); };
    return Component{scaled(outer), scaled(inner), scaled(outer)};
  };
  std::vector engines(count,
                      Mrg32k3a{component(a, b, kFirstModulus), component(b, a, kSecondModulus)});
  spreadOut<ResidueSpace<kFirstModulus>>(engines, &Mrg32k3a::first, 76, skipped);
  spreadOut<ResidueSpace<kSecondModulus>>(engines, &Mrg32k3a::second, 76, skipped);
  return engines;
}

std::vector<Philox> Philox::subsequences(uint64_t seed, size_t count, uint64_t skipped) {
  std::vector<Philox> engines(count);
  for (size_t index = 0; index < count; ++index) {
    engines[index] = {seed, index, skipped};
  }
  return engines;
}

std::vector<Twister> Twister::subsequences(uint64_t seed, size_t count, uint64_t skipped) {
  std::vector<Twister> engines;
  for (uint64_t index = 0; index < count; ++index) {
    std::seed_seq seeds{seed & UINT32_MAX, seed >> 32, index};
    engines.push_back({std::mt19937(seeds)});
    engines.back().engine.discard(skipped);
  }
  return engines;
}

}  // namespace anywarp::math
