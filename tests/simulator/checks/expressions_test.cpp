// Arithmetic as clang compiles it, against the same source on the host.
#include "kernels/expressions.h"

#include <random>

#include "gpu.h"

namespace checks {
namespace {

using namespace expressions;

struct Expression {
  std::string name;
  unsigned elementBits;
  uint64_t (*evaluate)(const uint64_t*);
};

template <class T>
constexpr unsigned elementBits() {
  if constexpr (requires(T vector) { vector.x; }) {
    return 8 * sizeof(T{}.x);
  }
  return 8 * sizeof(T);
}

// NOLINTBEGIN(bugprone-*,readability-*,modernize-*)
#define ON_HOST(name, T, ...)                        \
  {#name, elementBits<T>(), [](const uint64_t* in) { \
     [[maybe_unused]] T a = fromBits<T>(in[0]);      \
     [[maybe_unused]] T b = fromBits<T>(in[1]);      \
     [[maybe_unused]] T c = fromBits<T>(in[2]);      \
     return toBits(__VA_ARGS__);                     \
   }},
const std::vector<Expression> kExpressions{EXPRESSIONS(ON_HOST)};
// NOLINTEND(bugprone-*,readability-*,modernize-*)

/// Often an edge, of an integer or of a float of that size.
uint64_t element(std::mt19937_64& random, unsigned bits) {
  const unsigned fraction =
      std::map<unsigned, unsigned>{{8, 3}, {16, 10}, {32, 23}, {64, 52}}[bits];
  const uint64_t exponents = uint64_t{1} << (bits - 1 - fraction);
  const uint64_t ones = (uint64_t{1} << fraction) - 1;
  const std::array<uint64_t, 8> fractions{
      0,        ones,     random() % 4, ones - random() % 4,
      random(), random(), random(),     random() << (fraction - 3)};
  const uint64_t middle = exponents / 2 - 4;
  const std::array<uint64_t, 8> fields{
      0,        exponents - 1 - random() % 4, random() % 4,          random(),
      random(), middle + random() % 40,       middle + random() % 8, middle + random() % 8};
  return (random() % 2) << (bits - 1) | fields.at(random() % 8) % exponents << fraction |
         (fractions.at(random() % 8) & ones);
}

size_t cases() {
  const char* setting = std::getenv("CASES");
  return setting != nullptr ? std::stoul(setting) : 2048;
}

class Expressions : public OnEachTarget {
 protected:
  static void compare(const std::string& options) {
    constexpr size_t kScalarShare = 8;
    Gpu gpu(target(), compiled(target(), "expressions.hip", options));
    const std::map<unsigned, std::span<uint64_t>> inputs = inputsFor(gpu);
    const std::span out = gpu.allocate<uint64_t>(cases());
    for (const Expression& expression : kExpressions) {
      const std::span in = inputs.at(expression.elementBits);
      for (const uint32_t items : {64, 1}) {
        const std::string kernel = (items == 1 ? "scalar_" : "vector_") + expression.name;
        const uint32_t count = cases() / (items == 1 ? kScalarShare : 1);
        const std::string failure =
            gpu.run({kernel, {count / items, 1, 1}, {items, 1, 1}, {out.data(), in.data()}});
        EXPECT_EQ(failure, "");
        for (size_t i = 0; i < count && failure.empty(); ++i) {
          if (const uint64_t expected = expression.evaluate(&in[3 * i]); out[i] != expected) {
            ADD_FAILURE() << kernel << std::hex << "(" << in[3 * i] << ", " << in[3 * i + 1] << ", "
                          << in[3 * i + 2] << ") gives " << out[i] << ", and not " << expected;
            break;
          }
        }
      }
    }
  }

 private:
  static std::map<unsigned, std::span<uint64_t>> inputsFor(Gpu& gpu) {
    std::map<unsigned, std::span<uint64_t>> inputs;
    std::mt19937_64 random(1);
    for (const unsigned bits : {8, 16, 32, 64}) {
      for (uint64_t& word : inputs[bits] = gpu.allocate<uint64_t>(3 * cases())) {
        for (unsigned at = 0; at < 64; at += bits) {
          word |= element(random, bits) << at;
        }
      }
    }
    return inputs;
  }
};

TEST_P(Expressions, AgreeWithTheHost) { compare(""); }

TEST_P(Expressions, AgreeWithTheHostInWavesOf64Too) {
  // gfx9 has no others, and so goes without SDWA for a change.
  compare(isRdna() ? "-mwavefrontsize64" : "-O1 -mllvm -amdgpu-sdwa-peephole=0");
}

RUN_ON_EACH_TARGET(Expressions);

}  // namespace
}  // namespace checks
