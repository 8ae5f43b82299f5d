// Moves between lanes, the MODE register, approximate functions and floats of 8 bits.
#include <gmock/gmock.h>

#include <cfenv>
#include <cmath>
#include <numbers>
#include <random>

#include "gpu.h"

namespace checks {
namespace {

class Features : public OnEachTarget {
 protected:
  static constexpr uint32_t kCount = 1024;

  /// Each lane offers 100 plus its number, but lane 5 is inactive. Where it finds none, a lane has
  /// `otherwise`.
  void expectMove(const std::string& kernel, int otherwise, int (*from)(int lane)) {
    expectLanes(kernel, [&](int lane) {
      const int other = from(lane);
      return other < 0 || other == 5 ? otherwise : 100 + other % static_cast<int>(lanes());
    });
  }

  void expectLanes(const std::string& kernel, const std::function<int(int)>& expected) {
    const std::span out = gpu.allocate<int>(lanes());
    ASSERT_EQ(gpu.run({kernel, {1, 1, 1}, {lanes(), 1, 1}, {out.data()}}), "");
    for (int lane = 0; lane < std::ssize(out); ++lane) {
      ASSERT_EQ(out[lane], lane == 5 ? 0 : expected(lane)) << kernel << " in lane " << lane;
    }
  }

  /// `onHost` runs in each rounding mode, and the kernel with that mode at the given bit.
  template <class Result, class T, class OnHost>
  void expectRounded(const std::string& kernel, unsigned bit, std::span<T> in, OnHost onHost) {
    uint32_t& mode = gpu.allocate<uint32_t>(1)[0];
    const std::span out = gpu.allocate<Result>(kCount);
    uint32_t number = 0;
    for (const int rounding : {FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO}) {
      mode = 0xf0 | number++ << bit;
      ASSERT_EQ(gpu.run({kernel, {kCount / 64, 1, 1}, {64, 1, 1}, {&mode, in.data(), out.data()}}),
                "");
      for (size_t i = 0; i < kCount; ++i) {
        std::fesetround(rounding);
        const auto expected = onHost(&in[3 * i]);
        std::fesetround(FE_TONEAREST);
        using Bytes = std::array<uint8_t, sizeof expected>;
        ASSERT_EQ(*reinterpret_cast<const Bytes*>(&out[i]), std::bit_cast<Bytes>(expected))
            << kernel << " " << mode;
      }
    }
  }

  template <class T>
  std::span<T> between(double low, double high, size_t count = 3 * kCount) {
    const std::span values = gpu.allocate<T>(count);
    std::ranges::generate(
        values, [&] { return static_cast<T>(std::uniform_real_distribution(low, high)(random)); });
    return values;
  }

  /// The greatest error, in units of the last place.
  template <class T>
  long double errorOf(const std::string& kernel, double low, double high,
                      long double (*exact)(long double)) {
    const std::span values = between<T>(low, high, kCount);
    const std::vector inputs(values.begin(), values.end());
    EXPECT_EQ(gpu.run({kernel, {kCount / 64, 1, 1}, {64, 1, 1}, {values.data()}}), "");
    long double error = 0;
    for (size_t i = 0; i < kCount; ++i) {
      const long double expected = exact(inputs[i]);
      const long double unit = std::ldexp(std::numeric_limits<T>::epsilon(), std::ilogb(expected));
      error = std::max(error, std::abs(values[i] - expected) / unit);
    }
    return error;
  }

  float approximate(const std::string& kernel, float x) {
    const std::span values = gpu.allocate<float>(1);
    values[0] = x;
    EXPECT_EQ(gpu.run({kernel, {1, 1, 1}, {1, 1, 1}, {values.data()}}), "");
    return values[0];
  }

  std::mt19937 random{1};
  Gpu gpu{target(), compiled(target(), "features.hip")};
};

TEST_P(Features, DppMovesWithinRows) {
  expectMove("quadReverse", -1, [](int l) { return l ^ 3; });
  expectMove("rowLeft3", -1, [](int l) { return l % 16 < 13 ? l + 3 : -1; });
  expectMove("rowRight2OrZero", 0, [](int l) { return l % 16 >= 2 ? l - 2 : -1; });
  expectMove("rowRotate1Masked", -1,
             [](int l) { return l / 16 == 1 && l % 8 < 4 ? 16 + (l + 15) % 16 : -1; });
  expectMove("rowMirror", -1, [](int l) { return l / 16 * 16 + 15 - l % 16; });
  expectMove("halfMirror", -1, [](int l) { return l / 8 * 8 + 7 - l % 8; });
  expectLanes("addedToLeft", [](int l) { return 100 + l + (l % 16 == 0 || l == 6 ? 0 : 99 + l); });
}

TEST_P(Features, EachGenerationHasMovesOfItsOwn) {
  if (isRdna()) {
    expectMove("rowShare3", -1, [](int l) { return l / 16 * 16 + 3; });
    expectMove("rowXor6", -1, [](int l) { return l ^ 6; });
    expectMove("reversed8", 0, [](int l) { return l ^ 7; });
    expectMove("otherRow", -1, [](int l) { return l ^ 16; });
    expectLanes("ownRowFetched", [](int l) { return 100 + (l ^ 15); });
  } else {
    expectMove("waveRight", -1, [](int l) { return l - 1; });
    expectMove("broadcast15", -1, [](int l) { return l / 16 % 2 == 1 ? l / 16 * 16 - 1 : -1; });
    expectMove("broadcast31", -1, [](int l) { return l >= 32 ? 31 : -1; });
  }
}

TEST_P(Features, LanesPermuteAndCount) {
  expectMove("pulled", 0, [](int l) { return (3 * l + 1) % static_cast<int>(lanes()); });
  expectMove("pushed", 0, [](int l) { return (l - 3) & static_cast<int>(lanes() - 1); });
  expectMove("swizzledBits", 0, [](int l) { return ((l & ~4) | 2) ^ 17; });
  expectMove("swizzledQuad", 0, [](int l) { return l ^ 3; });
  expectLanes("readLanes", [](int) { return 207; });
  expectLanes("counted", [](int l) { return l / 2 - (l > 5 ? 1 : 0); });
}

TEST_P(Features, RoundAsTheModeSays) {
  const auto fused = [](const auto* x) { return std::fma(x[0], x[1], x[2]); };
  expectRounded<float>("fusedFloats", 0, between<float>(-9, 9), fused);
  expectRounded<double>("fusedDoubles", 2, between<double>(-9, 9), fused);
  expectRounded<float>("narrowed", 0, between<double>(-9, 9),
                       [](const double* x) { return static_cast<float>(*x); });
  const std::span words = between<uint32_t>(0, 4e9);
  words[0] = 0;
  expectRounded<float>("fromUnsigned", 0, words,
                       [](const uint32_t* x) { return static_cast<float>(int64_t{*x}); });

  // The host has no directed rounding to halves, so this rounds to the right unit by addition.
  const std::span pairs = std::span(
      reinterpret_cast<std::array<_Float16, 2>*>(between<_Float16>(4, 5, 6 * kCount).data()),
      3 * kCount);
  expectRounded<uint32_t>("fusedHalves", 2, pairs, [](const auto* x) {
    const float exact = static_cast<float>(x[0][0]) * x[1][0] + x[2][0];
    return static_cast<_Float16>(exact + 0x1p17F - 0x1p17F);
  });
}

TEST_P(Features, FlushAsTheModeSays) {
  const std::span in = gpu.allocate<float>(6);
  const std::span out = gpu.allocate<float>(2);
  std::ranges::copy(std::array{0x1p-130F, 0x1p10F, 0.F, 0x1p-120F, 0x1p-10F, 0.F}, in.begin());
  uint32_t& mode = gpu.allocate<uint32_t>(1)[0];
  for (uint32_t kept = 0; kept < 4; ++kept) {
    mode = kept << 4;
    ASSERT_EQ(gpu.run({"fusedFloats", {1, 1, 1}, {2, 1, 1}, {&mode, in.data(), out.data()}}), "");
    EXPECT_EQ(out[0], kept % 2 == 1 ? 0x1p-120F : 0);
    EXPECT_EQ(out[1], kept / 2 == 1 ? 0x1p-130F : 0);
  }
}

TEST_P(Features, ApproximationsAreOffByUpToOneUnit) {
  using Long = long double;
  static constexpr Long kTurn = 2 * std::numbers::pi_v<Long>;
  const auto inexact = testing::AllOf(testing::Gt(0.9), testing::Lt(1));
  EXPECT_THAT(errorOf<float>("reciprocal", -9, 9, [](Long x) { return 1 / x; }), inexact);
  EXPECT_THAT(errorOf<float>("root", 0, 9, sqrtl), inexact);
  EXPECT_THAT(errorOf<float>("inverseRoot", 0, 9, [](Long x) { return 1 / sqrtl(x); }), inexact);
  EXPECT_THAT(errorOf<float>("power", -99, 99, exp2l), inexact);
  EXPECT_THAT(errorOf<float>("logarithm", 0, 99, log2l), inexact);
  EXPECT_THAT(errorOf<float>("sine", -2, 2, [](Long x) { return sinl(kTurn * x); }), inexact);
  EXPECT_THAT(errorOf<float>("cosine", -2, 2, [](Long x) { return cosl(kTurn * x); }), inexact);
  EXPECT_THAT(errorOf<double>("doubleReciprocal", -9, 9, [](Long x) { return 1 / x; }),
              testing::AllOf(testing::Gt(0x1p28), testing::Lt(0x1p29)));
}

TEST_P(Features, ApproximationsHaveNoSubnormals) {
  EXPECT_EQ(approximate("reciprocal", 0x1p-127F), INFINITY);
  EXPECT_EQ(approximate("reciprocal", 0x1p127F), 0);
  EXPECT_EQ(approximate("root", 0x1p-128F), 0);
  EXPECT_EQ(approximate("power", -127), 0);
  EXPECT_EQ(approximate("logarithm", 0x1p-127F), -INFINITY);
}

RUN_ON_EACH_TARGET(Features);

TEST(SmallFloats, ComeInEachTargetsFormatsToo) {
  // 1, the least, and the greatest: of fp8, then of bf8.
  const std::map<std::string, std::map<size_t, float>> known{
      {"gfx942",
       {{0x40, 1}, {1, 0x1p-10}, {0xff, -240}, {0x140, 1}, {0x101, 0x1p-17}, {0x17f, 57344}}},
      {"gfx1201",
       {{0x38, 1}, {1, 0x1p-9}, {0xfe, -448}, {0x13c, 1}, {0x101, 0x1p-16}, {0x17b, 57344}}}};
  for (const auto& [target, examples] : known) {
    Gpu gpu(target, compiled(target, "features.hip"));
    const std::span values = gpu.allocate<float>(512);
    const std::span codes = gpu.allocate<uint32_t>(256);
    ASSERT_EQ(gpu.run({"smallFloats", {1, 1, 1}, {256, 1, 1}, {values.data(), codes.data()}}), "");
    for (const auto& [index, value] : examples) {
      EXPECT_EQ(values[index], value) << target << " " << index;
    }
    EXPECT_EQ(std::ranges::count_if(values, [](float x) { return std::isnan(x); }),
              target == "gfx942" ? 2 : 8);
    for (uint32_t code = 0; code < 256; ++code) {
      EXPECT_TRUE(std::isnan(values[code]) || (codes[code] & 0xffff) == code) << code;
      EXPECT_TRUE(std::isnan(values[256 + code]) || codes[code] >> 16 == code << 8) << code;
    }
  }
}

}  // namespace
}  // namespace checks
