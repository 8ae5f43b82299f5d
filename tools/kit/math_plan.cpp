#include "math_plan.h"

#include "support/format.h"

namespace anywarp::kit {
namespace {

constexpr const char* kProgram = "bench/math";
/// The first call of a decomposition compiles some twenty kernels.
constexpr std::chrono::seconds kMathPatience{120};

}  // namespace

std::vector<Test> mathTests(const std::filesystem::path& kit) {
  std::vector<Test> tests;
  const auto add = [&](const char* group, const std::string& problem) {
    tests.push_back({group, problem, {kit / kProgram, "cuda", problem}, false, kMathPatience});
  };
  for (const char* element : {"f32", "f64"}) {
    // In two stages, in blocks, and in threads.
    for (const char* form : {"syevd:{}:203", "gesvd:{}:203", "syevj:{}:70x3", "gesvdj:{}:50",
                             "syevj:{}:7x70", "gesvdj:{}:7x70"}) {
      std::string problem = form;
      add("decompositions", problem.replace(problem.find('{'), 2, element));
    }
  }
  // Aligned factors that lie each way, unaligned ones, and a long sum.
  for (const char* form : {"TN:272x144x208", "NT:272x144x208", "NN:131x77x333", "TN:20x12x5008"}) {
    for (const char* element : {"f16", "bf16", "i8", "f32", "f64"}) {
      add("products", formatted("gemm:{}:{}", element, form));
    }
  }
  return tests;
}

Contest mathContest(const std::filesystem::path& kit, int order) {
  Contest contest{.heading = "Problem", .program = kit / kProgram, .patience = kMathPatience};
  const auto product = [&](const char* form, int side) {
    return formatted("gemm:{}:{}x{}x{}", form, side, side, side);
  };
  // The most telling come first, in case time runs out.
  contest.entries = {product("f16:TN", 4 * order),
                     product("f32:NN", 4 * order),
                     formatted("syevd:f32:{}", order),
                     formatted("gesvd:f32:{}", order),
                     formatted("syevj:f32:32x{}", order),
                     formatted("gesvdj:f32:32x{}", order),
                     product("bf16:NT", 4 * order),
                     product("i8:TN", 4 * order),
                     product("f64:NN", 2 * order),
                     formatted("syevd:f32:{}", order / 4),
                     formatted("gesvd:f32:{}", order / 4),
                     formatted("gesvdj:f32:{}", order / 4),
                     formatted("syevj:f32:{}x64", order / 8),
                     formatted("syevd:f64:{}", order),
                     formatted("gesvd:f64:{}", order)};
  return contest;
}

}  // namespace anywarp::kit
