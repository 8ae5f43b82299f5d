#include <gtest/gtest.h>

#include "amd/test_device.h"
#include "gpu/small_kernels.h"

namespace anywarp::test {
namespace {

// Each predicate is a scalar register, and the barrier has the funnel carry all round its loops.
TEST(Spills, HundredsOfPredicatesOutliveABarrierForOneWarp) {
  constexpr uint32_t kPredicates = 200;
  std::string tests;
  std::string sums;
  std::vector<uint32_t> expected(64);
  for (uint32_t i = 0; i < kPredicates; ++i) {
    tests += formatted(
        "ld.volatile.global.u32 %r0, [%own]; xor.b32 %r0, %r0, {0}; and.b32 %r0, %r0, 3;"
        "setp.eq.u32 %q{0}, %r0, 0;\n",
        i);
    sums += formatted("@%q{0} add.u32 %r1, %r1, {0};\n", i);
    for (uint32_t lane = i % 4; lane < 32; lane += 4) {
      expected[lane] += i;
    }
  }
  const std::string body = formatted(R"(
    .reg .pred %q<{}>; st.volatile.global.u32 [%own], 0;
    setp.ge.u32 %p, %thread, 32; @%p ret;
    st.volatile.global.u32 [%own], %thread;
    {} bar.sync 1, 32;
    mov.u32 %r1, 0; {} st.global.u32 [%own], %r1;)",
                                     kPredicates, tests, sums);
  EXPECT_EQ(runOnGpu(kernelWith(body, {}, {64})), expected);
}

}  // namespace
}  // namespace anywarp::test
