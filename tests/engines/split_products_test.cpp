// Three products of TF32 that stand for one of floats, against the sum of their exact terms.
#include <gmock/gmock.h>

#include <bit>
#include <cfloat>
#include <cmath>
#include <random>

#include "engines/kernel_runner.h"
#include "support/format.h"

namespace anywarp::test {
namespace {

enum class Shortening : uint8_t { Mask, Convert, AddIfFinite };

struct Split {
  Shortening head;
  Shortening tail;
};

constexpr uint32_t kKeptBits = 0xffffe000;
constexpr uint32_t kRounds = 2;
constexpr uint32_t kFactorRegisters = 6;  // four of A and two of B
constexpr uint32_t kWarps = 64;

std::string codeFor(Shortening way, const std::string& to, const std::string& from) {
  switch (way) {
    case Shortening::Mask:
      return formatted("and.b32 {}, {}, {};", to, from, kKeptBits);
    case Shortening::Convert:
      return formatted("cvt.rna.tf32.f32 {}, {};", to, from);
    default:
      return formatted(
          "abs.f32 %size, {1}; setp.equ.f32 %p, %size, 0f7f800000; add.u32 %size, {1}, 4096;"
          "selp.b32 {0}, {1}, %size, %p;",
          to, from);
  }
}

double shortened(Shortening way, float value) {
  const uint32_t half = way != Shortening::Mask && std::isfinite(value) ? 0x1000 : 0;
  return std::bit_cast<float>((std::bit_cast<uint32_t>(value) + half) & kKeptBits);
}

/// Each round splits the factors of the next, as a pipelined loop does. The second is all zeros.
/// `between` follows the first of the three products.
TestKernel kernelFor(Split split, const std::string& between = "") {
  std::string load;
  for (uint32_t index = 0; index < kFactorRegisters; ++index) {
    load += formatted("ld.global.b32 %whole, [%own+{}];", 4 * index) +
            codeFor(split.head, formatted("%h{}", index), "%whole") +
            formatted("and.b32 %rest, %h{}, {}; sub.f32 %rest, %whole, %rest;", index, kKeptBits) +
            codeFor(split.tail, formatted("%t{}", index), "%rest") + "\n";
  }
  const auto product = [](char a, char b) {
    return formatted(
        "mma.sync.aligned.m16n8k8.row.col.f32.tf32.tf32.f32 {{%s0, %s1, %s2, %s3}}, "
        "{{%{0}0, %{0}1, %{0}2, %{0}3}}, {{%{1}4, %{1}5}}, {{%s0, %s1, %s2, %s3}};\n",
        a, b);
  };
  return {.ptx = kernelOpening() + R"(
              .reg .b32 %whole, %rest, %size, %h<6>, %t<6>, %s<4>, %round; .reg .b64 %own; .reg .pred %p;
              mov.b32 %s0, 0; mov.b32 %s1, 0; mov.b32 %s2, 0; mov.b32 %s3, 0; mov.u32 %round, %number;
              mad.wide.u32 %own, %global, 72, %in;)" +
                 load + "again:" + product('t', 'h') + between + product('h', 't') +
                 product('h', 'h') + "bar.sync 0; add.u64 %own, %own, 24;" + load + R"(
              sub.u32 %round, %round, 1; setp.ne.u32 %p, %round, 0; @%p bra again;
              mad.wide.u32 %own, %global, 16, %out; st.global.v4.b32 [%own], {%s0, %s1, %s2, %s3};
              ret; })",
          .grid = {kWarps / 2},
          .block = {64},
          .outputWords = size_t{kWarps} * 32 * 4,
          .input = std::vector<uint32_t>(size_t{kWarps} * 32 * kFactorRegisters * (kRounds + 1)),
          .number = kRounds};
}

/// Only one k of each warp is not zero, so that the rounding of other terms hides nothing.
struct Factors {
  Factors() {
    constexpr std::array kSpecial{0x7f800000U, 0xff800000U, 0x7fffffffU, 0x7f800001U,
                                  0x7f7fffffU, 0xff7ffffeU, 0x7f7ff000U, 0x3f801000U};
    std::mt19937 random(1);
    for (uint32_t warp = 0; warp < kWarps; ++warp) {
      for (float& value : values.at(warp)) {
        value = std::bit_cast<float>(static_cast<uint32_t>((random() & 0x81ffffff) | 0x3c000000));
      }
      values.at(warp).at(warp / 8 % 2 * 16) = std::bit_cast<float>(kSpecial.at(warp % 8));
    }
  }

  void placeIn(TestKernel& kernel) const {
    for (uint32_t thread = 0; thread < kWarps * 32; ++thread) {
      const uint32_t k = thread / 32 * 3 % 8;
      const uint32_t group = thread % 32 / 4;
      uint32_t* own = &kernel.input.at(size_t{thread} * kFactorRegisters * (kRounds + 1));
      if (thread % 4 == k % 4) {
        own[k / 4 * 2] = std::bit_cast<uint32_t>(values.at(thread / 32).at(group));
        own[k / 4 * 2 + 1] = std::bit_cast<uint32_t>(values.at(thread / 32).at(group + 8));
        own[4 + k / 4] = std::bit_cast<uint32_t>(values.at(thread / 32).at(16 + group));
      }
    }
  }

  double sumAt(uint32_t word, Split split) const {
    const auto partsOf = [&](uint32_t index) {
      const float value = values.at(word / 128).at(index);
      const double head = shortened(split.head, value);
      return std::pair(head, shortened(split.tail, static_cast<float>(value - head)));
    };
    const uint32_t lane = word / 4 % 32;
    const auto [headOfA, tailOfA] = partsOf(lane / 4 + word % 4 / 2 * 8);
    const auto [headOfB, tailOfB] = partsOf(16 + lane % 4 * 2 + word % 2);
    return tailOfA * headOfB + headOfA * tailOfB + headOfA * headOfB;
  }

  std::array<std::array<float, 16 + 8>, kWarps> values{};  // a column of A, and a row of B
};

bool isJoined(const TestKernel& kernel) {
  testing::internal::CaptureStderr();
  compileKernel(kernel, {.engine = EngineChoice::Warp, .dump = "join-products"});
  return testing::internal::GetCapturedStderr().find(".split") != std::string::npos;
}

class SplitProducts : public testing::TestWithParam<Split> {};

// The product of the tails, which is not among the terms, would add up to eight units.
TEST_P(SplitProducts, HaveTheSameTermsAndTheSameBitsInEveryCode) {
  const Factors factors;
  TestKernel kernel = kernelFor(GetParam());
  factors.placeIn(kernel);
  EXPECT_TRUE(isJoined(kernel));
  std::vector<uint32_t> sums = runKernel(kernel, {.engine = EngineChoice::Warp});
  for (uint32_t word = 0; word < sums.size(); ++word) {
    const double exact = factors.sumAt(word, GetParam());
    const auto sum = std::bit_cast<float>(sums[word]);
    ASSERT_TRUE(std::isnan(exact) ? std::isnan(sum)
                                  : std::abs(sum - exact) <= FLT_EPSILON * std::abs(exact))
        << word << ": " << sum << " for " << exact;
  }
  const auto withOneNan = [](std::vector<uint32_t> words) {
    std::ranges::replace_if(
        words, [](uint32_t word) { return std::isnan(std::bit_cast<float>(word)); }, UINT32_MAX);
    return words;
  };
  for (const Build& build : {Build{.drafting = Drafting::Always}, Build{.specializes = true},
                             Build{.disabled = "block-products"}}) {
    EXPECT_EQ(differenceOf(withOneNan(sums), withOneNan(runKernel(kernel, build))), "");
  }
}

using enum Shortening;
INSTANTIATE_TEST_SUITE_P(Ways, SplitProducts,
                         testing::Values(Split{Mask, Mask}, Split{Mask, AddIfFinite},
                                         Split{Convert, Convert}, Split{AddIfFinite, Mask}));

TEST(ThreeProducts, StayApartIfASumIsSeenOrAPartChanges) {
  for (const char* between :
       {"st.global.b32 [%out], %s2;", "xor.b32 %t4, %t4, %number;", "mov.b32 %t5, %t4;",
        "mov.b32 %h0, %h1;", "mov.b32 %whole, %s0; mov.b32 %s0, %s1; mov.b32 %s1, %whole;"}) {
    EXPECT_FALSE(isJoined(kernelFor({Mask, AddIfFinite}, between))) << between;
  }
}

}  // namespace
}  // namespace anywarp::test
