// The kernels that break the optimizations' assumptions, with and without their optimizations.
#include <gtest/gtest.h>

#include "amd/test_device.h"
#include "engines/assumption_cases.h"

namespace anywarp::test {
namespace {

class Assumption : public testing::TestWithParam<AssumptionCase> {};

TEST_P(Assumption, IsBrokenWithoutHarm) {
  const AssumptionCase& which = GetParam();
  const std::set<std::string> own(which.optimizations.begin(), which.optimizations.end());
  for (const std::string& disabled : {std::string(), listOf(own)}) {
    EXPECT_EQ(differenceOf(which.results(), runOnAmd(which.kernel(), {.disabled = disabled})), "")
        << "without: " << disabled;
  }
}

INSTANTIATE_TEST_SUITE_P(Arithmetic, Assumption, testing::ValuesIn(arithmeticCases()),
                         [](const auto& each) { return each.param.name; });
INSTANTIATE_TEST_SUITE_P(Waves, Assumption, testing::ValuesIn(waveCases()),
                         [](const auto& each) { return each.param.name; });

}  // namespace
}  // namespace anywarp::test
