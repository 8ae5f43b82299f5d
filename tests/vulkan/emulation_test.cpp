// What a device lacks, against the host's own arithmetic, bit for bit.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <cstring>
#include <random>

#include "vulkan/test_device.h"

namespace anywarp::test {
namespace {

constexpr uint32_t kCases = 1 << 16;

template <typename Real>
using BitsOf = std::conditional_t<sizeof(Real) == 8, uint64_t, uint32_t>;

template <typename Real>
using Triple = std::array<Real, 3>;

vulkan::Traits withoutDoubles() {
  vulkan::Traits traits = deviceTraits();
  traits.doubles = traits.keepsSubnormals.f64 = traits.keepsSpecialValues.f64 =
      traits.roundsToNearest.f64 = false;
  return traits;
}

vulkan::Traits withoutFma(vulkan::Traits traits) {
  traits.fmaInstruction = traits.fusesFma = {};
  return traits;
}

/// Runs of ones and of zeros make carries and ties. Exponents lie at the ends, or near `exponent`.
template <typename Real>
Real awkwardNumber(std::mt19937_64& random, int exponent) {
  using Bits = BitsOf<Real>;
  constexpr int kFraction = std::numeric_limits<Real>::digits - 1;
  constexpr int kBias = std::numeric_limits<Real>::max_exponent - 1;
  Bits fraction = random() % 3 == 0 ? random() : 0;
  for (int flips = random() % 4; flips > 0; --flips) {
    fraction ^= (Bits{1} << random() % (kFraction + 1)) - 1;
  }
  const std::array<int, 8> fields{0,
                                  2 * kBias + 1 - static_cast<int>(random() % 3),
                                  static_cast<int>(random() % (2 * kBias)),
                                  static_cast<int>(random() % kFraction),
                                  kBias + exponent,
                                  kBias + exponent + static_cast<int>(random() % 5) - 2,
                                  kBias + exponent + static_cast<int>(random() % 128) - 64,
                                  kBias + exponent + static_cast<int>(random() % 256) - 128};
  const Bits field = std::clamp(fields.at(random() % fields.size()), 0, 2 * kBias + 1);
  const Real size = std::bit_cast<Real>(field << kFraction | fraction % (Bits{1} << kFraction));
  return random() % 2 == 0 ? size : -size;
}

template <typename Real>
std::vector<Triple<Real>> awkwardCases() {
  std::mt19937_64 random(1);
  const auto exponentOf = [](Real x) { return std::isfinite(x) && x != 0 ? std::ilogb(x) : 0; };
  std::vector<Triple<Real>> cases(kCases);
  for (auto& [a, b, c] : cases) {
    a = awkwardNumber<Real>(random, 0);
    b = awkwardNumber<Real>(random, random() % 2 == 0 ? exponentOf(a) : 0);
    c = random() % 8 == 0 ? -a * b : awkwardNumber<Real>(random, exponentOf(a * b));
  }
  return cases;
}

/// `code` makes %r of %a, %b and %c.
template <typename Real>
void expectAsOnHost(const std::string& code, const vulkan::Traits& traits,
                    const std::vector<Triple<Real>>& cases,
                    const std::function<Real(Real, Real, Real)>& oracle) {
  constexpr size_t kBytes = sizeof(Real);
  const auto* words = reinterpret_cast<const uint32_t*>(cases.data());
  const TestKernel kernel{
      .ptx = kernelOpening() +
             formatted(R"(.reg .f{0} %a, %b, %c, %r, %t<4>; .reg .b64 %at, %long; .reg .f32 %single;
                          .reg .pred %p; mad.wide.u32 %at, %global, 3 * {1}, %in;
                          ld.f{0} %a, [%at]; ld.f{0} %b, [%at+{1}]; ld.f{0} %c, [%at+{2}];
                          {3} mad.wide.u32 %at, %global, {1}, %out; st.f{0} [%at], %r; ret; }})",
                       8 * kBytes, kBytes, 2 * kBytes, code),
      .grid = {static_cast<uint32_t>(cases.size() / 64)},
      .block = {64},
      .outputWords = cases.size() * kBytes / 4,
      .input = {words, words + cases.size() * 3 * kBytes / 4}};
  const std::vector<uint32_t> output = runOnVulkan(kernel, traits);
  for (size_t index = 0; const auto [a, b, c] : cases) {
    Real result = 0;
    std::memcpy(&result, &output[index++ * kBytes / 4], kBytes);
    const Real expected = oracle(a, b, c);
    ASSERT_TRUE(std::isnan(expected)
                    ? std::isnan(result)
                    : std::bit_cast<BitsOf<Real>>(result) == std::bit_cast<BitsOf<Real>>(expected))
        << formatted("{} on {:a}, {:a}, {:a} gave {:a}, not {:a}", code, a, b, c, result, expected);
  }
}

template <typename Real>
void expectExactFmaDivisionAndRoot(const vulkan::Traits& traits) {
  const std::vector cases = awkwardCases<Real>();
  const auto check = [&](const char* opcode, const char* operands, auto oracle) {
    expectAsOnHost<Real>(formatted("{}.rn.f{} %r, {};", opcode, 8 * sizeof(Real), operands), traits,
                         cases, oracle);
  };
  check("fma", "%a, %b, %c", [](Real a, Real b, Real c) { return std::fma(a, b, c); });
  check("div", "%a, %b", [](Real a, Real b, Real) { return a / b; });
  check("sqrt", "%a", [](Real a, Real, Real) { return std::sqrt(a); });
}

TEST(SoftDoubles, RoundAsTheHostDoes) {
  expectExactFmaDivisionAndRoot<double>(withoutDoubles());
  const std::vector cases = awkwardCases<double>();
  const auto check = [&](const char* code, auto oracle) {
    expectAsOnHost<double>(code, withoutDoubles(), cases,
                           [&](double a, double b, double) { return oracle(a, b); });
  };
  check("add.rn.f64 %r, %a, %b;", std::plus());
  check("mul.rn.f64 %r, %a, %b;", std::multiplies());
  check("cvt.rni.f64.f64 %r, %a;", [](double a, double) { return std::nearbyint(a); });
  check("cvt.rmi.f64.f64 %r, %a;", [](double a, double) { return std::floor(a); });
  check("cvt.rn.f32.f64 %single, %a; cvt.f64.f32 %r, %single;",
        [](double a, double) { return static_cast<float>(a); });
  check("mov.b64 %long, %a; cvt.rn.f64.u64 %r, %long;",
        [](double a, double) { return static_cast<double>(std::bit_cast<uint64_t>(a)); });
  check("setp.lt.f64 %p, %a, %b; selp.f64 %r, %a, %b, %p;",
        [](double a, double b) { return a < b ? a : b; });
}

// Enough operations to be rolled into loops, among others that end a run or wait for it.
TEST(SoftDoubles, LongChainsKeepTheirOrderAndSigns) {
  for (const uint64_t seed : {1, 2, 3}) {
    std::mt19937_64 random(seed);
    std::string code = "mov.f64 %t0, %a; mov.f64 %t1, %b; mov.f64 %t2, %c; mov.f64 %t3, 0.75;";
    std::vector<std::array<uint64_t, 5>> steps(60);
    for (auto& [kind, to, x, y, z] : steps) {
      constexpr std::array kForms{"fma.rn.f64 %t{}, %t{}, %t{}, %t{};",
                                  "add.rn.f64 %t{}, %t{}, %t{};",
                                  "sub.rn.f64 %t{}, %t{}, %t{};",
                                  "mul.rn.f64 %t{}, %t{}, %t{};",
                                  "fma.rn.f64 %t{}, %t{}, %t{}, 0.3;",
                                  "neg.f64 %t{}, %t{};",
                                  "min.f64 %t{}, %t{}, 1.5;"};
      kind = random() % kForms.size();
      x = to = random() % 4;
      y = (x + 1 + random() % 3) % 4;
      z = random() % 4;
      code += std::vformat(kForms.at(kind), std::make_format_args(to, x, y, z));
    }
    std::uniform_real_distribution<double> small(-0.5, 0.5);
    std::vector<Triple<double>> cases(1024);
    std::ranges::generate(
        cases, [&] { return Triple<double>{small(random), small(random), small(random)}; });
    code += "fma.rn.f64 %r, %t0, %t1, %t2; add.rn.f64 %r, %r, %t3;";
    expectAsOnHost<double>(code, withoutDoubles(), cases, [&](double a, double b, double c) {
      std::array t{a, b, c, 0.75};
      for (const auto [kind, to, x, y, z] : steps) {
        t[to] =
            std::array{std::fma(t[x], t[y], t[z]), t[x] + t[y], t[x] - t[y],         t[x] * t[y],
                       std::fma(t[x], t[y], 0.3),  -t[x],       std::fmin(t[x], 1.5)}[kind];
      }
      return std::fma(t[0], t[1], t[2]) + t[3];
    });
  }
}

TEST(UnfusedDevice, ComputesInIntegersWhatItsDoublesCannot) {
  expectExactFmaDivisionAndRoot<float>(withoutFma(withoutDoubles()));
  expectExactFmaDivisionAndRoot<double>(withoutFma(deviceTraits()));
}

// (1 + x)(1 - x) is just under 1, by less than a double can hold beside the addend.
TEST(UnfusedDevice, DoesNotRoundAFloatTwiceOnItsWayThroughADouble) {
  std::mt19937_64 random(1);
  std::vector<Triple<float>> cases(1024);
  int wrongThroughDoubles = 0;
  for (auto& [a, b, c] : cases) {
    const float x = std::ldexp(1.0F, -12 - static_cast<int>(random() % 12));
    a = random() % 2 == 0 ? 1 + x : -1 - x;
    b = 1 - x;
    c = static_cast<float>((1 << 24) + 2 * (random() % (1 << 23))) * (random() % 2 == 0 ? 1 : -1);
    wrongThroughDoubles += static_cast<float>(double{a} * b + c) != std::fma(a, b, c) ? 1 : 0;
  }
  ASSERT_GT(wrongThroughDoubles, 100);
  const vulkan::Traits traits = withoutFma(deviceTraits());
  expectAsOnHost<float>("fma.rn.f32 %r, %a, %b, %c;", traits, cases,
                        [](float a, float b, float c) { return std::fma(a, b, c); });
}

TEST(LockedAtomics, LoseNoUpdateInEitherSpace) {
  vulkan::Traits traits = withoutDoubles();
  traits.bufferAtomics64 = traits.sharedAtomics64 = false;
  constexpr uint32_t kBlocks = 40;
  constexpr uint32_t kThreads = 96;
  constexpr uint64_t kAll = kBlocks * kThreads;
  constexpr uint64_t kStep = 0xC0000001;  // most sums carry
  const TestKernel kernel{.ptx = kernelOpening() + R"(
    .shared .align 8 .b64 sum; .reg .b64 %old, %at; .reg .pred %p;
    setp.eq.u32 %p, %thread, 0; @%p st.shared.u64 [sum], 0; bar.sync 0;
    red.shared.add.u64 [sum], 0xC0000001; bar.sync 0;
    ld.shared.u64 %old, [sum]; @%p red.global.add.u64 [%out+8], %old;
    red.global.add.f64 [%out+16], 0.5;
    atom.global.add.u64 %old, [%out], 0xC0000001;
    mad.wide.u32 %at, %global, 8, %out; st.global.u64 [%at+24], %old; ret; })",
                          .grid = {kBlocks},
                          .block = {kThreads},
                          .outputWords = 2 * (3 + kAll)};
  const std::vector<uint32_t> words = runOnVulkan(kernel, traits);
  std::vector<uint64_t> results(words.size() / 2);
  std::memcpy(results.data(), words.data(), words.size() * sizeof(uint32_t));
  std::sort(results.begin() + 3, results.end());
  std::vector<uint64_t> expected{kAll * kStep, kAll * kStep, std::bit_cast<uint64_t>(kAll * 0.5)};
  for (uint64_t turn = 0; turn < kAll; ++turn) {
    expected.push_back(turn * kStep);
  }
  EXPECT_EQ(results, expected);
}

}  // namespace
}  // namespace anywarp::test
