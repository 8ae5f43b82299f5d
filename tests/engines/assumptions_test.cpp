// Each optimization against kernels that break its assumptions: alone, left out, and with the rest.
#include <gmock/gmock.h>

#include <fstream>
#include <regex>
#include <set>

#include "engines/assumption_cases.h"
#include "engines/kernel_runner.h"
#include "support/error.h"
#include "support/pass_names.h"

namespace anywarp::test {
namespace {

using Names = std::set<std::string>;

Names allOptimizations() { return {kOptimizations.begin(), kOptimizations.end()}; }

/// The names in the first column of the manual's table.
Names documentedOptimizations() {
  std::ifstream page(CPU_PAGE);
  Names names;
  const std::regex name("`([a-z-]+)`");
  bool inSection = false;
  for (std::string line; std::getline(page, line);) {
    inSection = line.starts_with('#') ? line == "## Optimizations" : inSection;
    if (inSection && line.starts_with("| `")) {
      const std::string cell = line.substr(0, line.find('|', 1));
      names.insert(std::sregex_token_iterator(cell.begin(), cell.end(), name, 1), {});
    }
  }
  return names;
}

std::vector<AssumptionCase> allCases() {
  std::vector<AssumptionCase> all;
  for (const auto& some : {arithmeticCases(), atomicCases(), matrixCases(), memoryCases(),
                           scheduleCases(), waveCases()}) {
    all.insert(all.end(), some.begin(), some.end());
  }
  return all;
}

class Assumption : public testing::TestWithParam<AssumptionCase> {};

TEST_P(Assumption, IsBrokenWithoutHarm) {
  const AssumptionCase& which = GetParam();
  const TestKernel kernel = which.kernel();
  ASSERT_TRUE(accepts("'" PTXAS "' -arch=sm_80 -O0 -o /dev/null -", kernel.ptx));
  const std::vector<uint32_t> expected = which.results();
  const Names own(which.optimizations.begin(), which.optimizations.end());
  Names others = allOptimizations();
  std::erase_if(others, [&](const std::string& name) { return own.contains(name); });
  for (const std::string& disabled : {std::string(), listOf(others), listOf(own)}) {
    for (const char* processor : {"native", "x86-64-v3"}) {
      const Build build{.engine = EngineChoice::Warp,
                        .processor = processor,
                        .disabled = disabled,
                        .specializes = own.contains("specialize-launch")};
      EXPECT_EQ(differenceOf(expected, runKernel(kernel, build)), "")
          << processor << " without: " << disabled;
    }
  }
  EXPECT_EQ(differenceOf(expected, runKernel(kernel, {.engine = EngineChoice::Thread})), "");
  EXPECT_EQ(differenceOf(expected, runKernel(kernel, {.drafting = Drafting::Always})), "");
  EXPECT_EQ(differenceOf(expected, runKernel(kernel, {.specializes = true})), "");
}

INSTANTIATE_TEST_SUITE_P(Optimizations, Assumption, testing::ValuesIn(allCases()),
                         [](const auto& each) { return each.param.name; });

TEST(Assumptions, EachOptimizationHasAKernel) {
  Names covered;
  for (const AssumptionCase& each : allCases()) {
    covered.insert(each.optimizations.begin(), each.optimizations.end());
  }
  EXPECT_EQ(covered, allOptimizations());
}

TEST(Assumptions, EachOptimizationIsDocumented) {
  EXPECT_EQ(documentedOptimizations(), allOptimizations());
}

}  // namespace
}  // namespace anywarp::test
