// A kernel's launch, with its data and the answer that it must give.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace bench {

#ifdef SIMULATED
inline constexpr bool kSimulated = true;
#else
inline constexpr bool kSimulated = false;
#endif

/// A simulator gets fewer threads. Each does the same work, except in sgemm and nbody.
template <typename T>
constexpr T sized(T timed, T simulated) {
  return kSimulated ? simulated : timed;
}

/// The same for every contestant.
constexpr uint32_t randomBits(uint64_t index, uint32_t stream = 0) {
  uint64_t bits = (index + (uint64_t{stream} << 40) + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ bits >> 31) * 0xbf58476d1ce4e5b9;
  return bits >> 32;
}

/// In [0, 1).
constexpr float randomFraction(uint64_t index, uint32_t stream = 0) {
  return static_cast<float>(randomBits(index, stream) >> 8) * 0x1p-24F;
}

struct Argument {
  enum class Kind { Value, Input, Output };

  Kind kind;
  size_t bytes;
  std::unique_ptr<void, decltype(&std::free)> data;
};

struct Tolerance {
  double error = 0;     // relative to the expected value, or absolute below 1
  size_t stride = 1;    // checks a sample, where the host would take long
  double outliers = 0;  // the share of results that rounding may change altogether
};

/// Arguments are added in the kernel's order.
class Workload {
 public:
  std::array<uint32_t, 3> grid{1, 1, 1};
  std::array<uint32_t, 3> block{1, 1, 1};
  /// The least work that a launch must do, to compare with the machine's ceilings.
  double floatOperations = 0;
  double bytesMoved = 0;
  /// The same job as plain CPU code, where that is a yardstick.
  std::function<void()> native;

  /// Enough blocks of this size for a box of threads.
  void cover(std::array<uint32_t, 3> threads, std::array<uint32_t, 3> blockSize = {256});

  template <typename T>
  void value(T given) {
    *static_cast<T*>(add(Argument::Kind::Value, sizeof given)) = given;
  }

  template <typename T>
  std::span<T> input(size_t count, auto generate, Argument::Kind kind = Argument::Kind::Input) {
    const std::span<T> elements(static_cast<T*>(add(kind, count * sizeof(T))), count);
    for (size_t index = 0; index < count; ++index) {
      elements[index] = static_cast<T>(generate(index));
    }
    bytesMoved += elements.size_bytes();
    return elements;
  }

  /// Random, between the bounds.
  template <typename T = float>
  std::span<T> fractions(size_t count, float least = 0, float most = 1) {
    const uint32_t stream = arguments_.size();
    return input<T>(count,
                    [=](size_t i) { return least + (most - least) * randomFraction(i, stream); });
  }

  template <typename T>
  std::span<T> bits(size_t count) {
    const uint32_t stream = arguments_.size();
    return input<T>(count, [=](size_t i) { return randomBits(i, stream); });
  }

  /// Starts as zeros.
  template <typename T>
  std::span<T> output(size_t count) {
    return input<T>(count, [](size_t) { return 0; }, Argument::Kind::Output);
  }

  /// After one launch, each result must be `expected(index)`.
  template <typename T>
  void expect(std::span<T> results, const auto& expected, Tolerance tolerance = {}) {
    checks_.emplace_back([=] {
      return compare(
          results.size(), [=](size_t i) { return static_cast<double>(results[i]); },
          [=](size_t i) { return static_cast<double>(expected(i)); }, tolerance);
    });
  }

  std::span<const Argument> arguments() const { return arguments_; }
  /// Describes a wrong result, or is empty.
  std::string check() const;

 private:
  using Numbers = std::function<double(size_t)>;

  void* add(Argument::Kind kind, size_t bytes);
  static std::string compare(size_t count, const Numbers& actual, const Numbers& expected,
                             Tolerance tolerance);

  std::vector<Argument> arguments_;
  std::vector<std::function<std::string()>> checks_;
};

struct WorkloadMaker {
  std::string_view kernel;
  void (*make)(Workload& workload);
};

std::span<const WorkloadMaker> imageWorkloads();
std::span<const WorkloadMaker> integerWorkloads();
std::span<const WorkloadMaker> matrixWorkloads();
std::span<const WorkloadMaker> vectorWorkloads();

}  // namespace bench
