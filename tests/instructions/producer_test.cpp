#include <filesystem>
#include <random>

#include "instructions/checked_module.h"
#include "instructions/flushing.h"
#include "instructions/forms.h"
#include "instructions/producers/language.h"
#include "instructions/producers/math_functions.h"
#include "support/file.h"

namespace anywarp::test {
namespace {

// PTX as compilers write it, against the same source on the host.

std::string ptxNamed(std::string_view name) {
  return readFile(std::filesystem::read_symlink("/proc/self/exe")
                      .replace_filename(formatted("{}.ptx", name)))
      .value();
}

TEST(Producer, NvccAndClangAgreeWithTheHost) {
  std::vector<language::Word> values(200);
  std::ranges::generate(values, std::mt19937_64(9));
  std::vector<language::Word> expected(values.size());
  std::ranges::transform(values, expected.begin(), language::compute);
  for (const char* producer : {"nvcc", "nvcc_debug", "nvcc_sm120", "clang", "clang_debug"}) {
    const Buffer<language::Word> buffer(values);
    harness::Module(ptxNamed(formatted("language_{}", producer)))
        .run("compute", {1}, {200}, buffer);
    EXPECT_EQ(buffer.read(), expected) << producer;
  }
}

template <typename Real>
void checkMath(const char* kernel, const Format& format) {
  // The CUDA Programming Guide allows none of these functions a larger error.
  constexpr Real kUnitsOfError = 4;
  constexpr int kRemainderFunction = 11;  // it builds its result from a subnormal
  std::mt19937_64 random(10);
  const Real least = deviceFlushes(format) ? 0x1p-30 : std::numeric_limits<Real>::denorm_min();
  std::vector<Real> in = {0, 1, INFINITY, -2, NAN, 0, least, 1};
  while (in.size() < 1024) {
    const int exponent = static_cast<int>(random() % (in.size() % 8 == 0 ? 120 : 16)) - 10;
    in.push_back(std::ldexp(std::uniform_real_distribution<Real>(-1, 2)(random), exponent));
  }
  const Buffer<Real> out(in.size() * kMathFunctions);
  harness::Module(ptxNamed("library")).run(kernel, {1}, {1024}, Buffer<Real>(in), out);
  const std::vector<Real> results = out.read();
  for (size_t i = 0; i < in.size(); ++i) {
    std::array<long double, kMathFunctions> exact{};
    evaluateMath<long double>(in[i], in[i ^ 1], exact.data());
    for (int function = 0; function < kMathFunctions; ++function) {
      if (function == kRemainderFunction && deviceFlushes(format)) {
        continue;
      }
      const double rounded = format.round(exact[function]);
      const double expected = deviceFlushes(format) ? format.flush(rounded) : rounded;
      const double result = results[i * kMathFunctions + function];
      const double unit =
          std::max(std::fabs(expected) * std::numeric_limits<Real>::epsilon(), format.decode(1));
      const bool close =
          std::isfinite(expected) && std::fabs(result - expected) <= kUnitsOfError * unit;
      ASSERT_EQ(close ? "" : judgeFloat(expected, result), "")
          << "function " << function << " of " << in[i] << " and " << in[i ^ 1];
    }
  }
}

TEST(Producer, TheMathLibraryKeepsItsAccuracy) {
  checkMath<float>("mathOfFloats", kF32);
  checkMath<double>("mathOfDoubles", kF64);
}

TEST(Producer, CooperativeGroupsAndBarrierObjects) {
  const Buffer<uint32_t> out(4 * 128);
  harness::Module(ptxNamed("library"))
      .run("k", {1}, {128}, Buffer<uint32_t>(tabulate(128, std::identity())), out);
  std::vector<uint32_t> expected;
  for (uint32_t thread = 0; thread < 128; ++thread) {
    uint32_t active = 0;
    uint32_t rank = 0;
    for (uint32_t other = thread / 32 * 32; thread % 3 == 0 && other / 32 == thread / 32; ++other) {
      active += other % 3 == 0 ? 1 : 0;
      rank += other % 6 == thread % 6 && other < thread ? 1 : 0;
    }
    expected.insert(expected.end(), {thread < 64 ? 2016U : 6112U, active, rank, 1127 - thread});
  }
  EXPECT_EQ(out.read(), expected);
}

}  // namespace
}  // namespace anywarp::test
