// MFMA and WMMA, against a loop on the host.
#include <gmock/gmock.h>

#include <random>

#include "gpu.h"

namespace checks {
namespace {

const std::map<std::string, std::string> kProducts = [] {
  const std::string mfma =
      "f16_16_16_1 f16_32_8_1 f16_32_4_2 f16_4_4_16 bf16_16_16_1 f32_16_4_1 f32_16_1_4 f64_16_4_1 "
      "f64_4_4_4 ";
  const std::string wmma = "f16_16_16_1 bf16_16_16_1 halves_16_16_1 i8_16_16_1 ";
  return std::map<std::string, std::string>{{"gfx90a", mfma + "i8_16_16_1"},
                                            {"gfx942", mfma + "i8_16_32_1 fp8_32_16_1 xf32_16_8_1"},
                                            {"gfx1100", wmma + "i4_16_16_1"},
                                            {"gfx1201", wmma + "fp8_16_16_1 i4_16_32_1"}};
}();

class Matrices : public OnEachTarget {
 protected:
  std::span<float> smallIntegers(size_t count) {
    const std::span values = gpu.allocate<float>(count);
    std::ranges::generate(values, [&] { return static_cast<float>(random() % 16) - 8; });
    return values;
  }
  std::string multiply(const std::string& kernel) {
    return gpu.run({kernel, {1, 1, 1}, {lanes(), 1, 1}, {a.data(), b.data(), d.data()}});
  }

  std::mt19937 random{1};
  Gpu gpu{target(), compiled(target(), "matrices.hip")};
  std::span<float> a = smallIntegers(512);
  std::span<float> b = smallIntegers(512);
  std::span<float> d = smallIntegers(2048);
};

TEST_P(Matrices, AreMultiplied) {
  std::istringstream kernels(kProducts.at(target()));
  for (std::string kernel; kernels >> kernel;) {
    size_t size = 0;
    size_t depth = 0;
    size_t blocks = 0;
    char separator = 0;
    std::istringstream(kernel.substr(kernel.find('_') + 1)) >> size >> separator >> depth >>
        separator >> blocks;
    d = smallIntegers(blocks * size * size);
    std::vector expected(d.begin(), d.end());
    for (size_t i = 0; i < expected.size(); ++i) {
      for (size_t k = 0; k < depth; ++k) {
        expected[i] += a[i / size * depth + k] * b[(i / size / size * depth + k) * size + i % size];
      }
    }
    ASSERT_EQ(multiply(kernel), "");
    EXPECT_THAT(d, testing::ElementsAreArray(expected)) << kernel;
  }
}

TEST_P(Matrices, LoseSubnormalHalvesOnlyOnGfx90a) {
  std::ranges::fill(a, 0x1p-20F);
  std::ranges::fill(b, 1);
  std::ranges::fill(d, 0);
  ASSERT_EQ(multiply("f16_16_16_1"), "");
  EXPECT_EQ(d[0], target() == "gfx90a" ? 0 : 0x1p-16F);
}

TEST(Wmma, NeedsItsInputsTwiceOnGfx11) {
  Gpu gpu("gfx1100", compiled("gfx1100", "matrices.hip"));
  const std::span values = gpu.allocate<float>(256);
  values[0] = 1;
  EXPECT_THAT(
      gpu.run({"unrepeated", {1, 1, 1}, {32, 1, 1}, {values.data(), values.data(), values.data()}}),
      testing::HasSubstr("do not repeat lanes 0 to 15"));
}

TEST(Mfma, IgnoresExec) {
  Gpu gpu("gfx90a", assembled("gfx90a", {"v_mov_b32 v1, 2.0\nv_lshlrev_b32 v0, 2, v0\n"
                                         "s_mov_b64 exec, 1\n"
                                         "v_mfma_f32_16x16x4f32 a[0:3], v1, v1, 1.0\n"
                                         "s_mov_b64 exec, -1\ns_nop 15\n"
                                         "global_store_dword v0, a3, s[2:3]"}));
  const std::span out = gpu.allocate<float>(64);
  ASSERT_EQ(gpu.run({.arguments = {out.data()}}), "");
  EXPECT_THAT(out, testing::Each(17));
}

std::vector<std::string> targetsWithMatrices() {
  std::vector<std::string> names = targets();
  std::erase_if(names, [](const std::string& name) { return !kProducts.contains(name); });
  return names;
}

INSTANTIATE_TEST_SUITE_P(, Matrices, testing::ValuesIn(targetsWithMatrices()),
                         [](const auto& each) { return each.param; });
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Matrices);

}  // namespace
}  // namespace checks
