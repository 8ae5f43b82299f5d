#include "gpu/small_kernels.h"

#include <numeric>
#include <random>

namespace anywarp::test {

TestKernel kernelWith(const std::string& body, Dim3 grid, Dim3 block,
                      const std::string& declarations) {
  return {.ptx = kernelOpening(declarations) +
                 ".reg .b32 %r<4>; .reg .b64 %own, %d<4>; .reg .b16 %h; .reg .pred %p;\n"
                 "mad.wide.u32 %own, %global, 4, %out;\n" +
                 body + "\nret;\n}\n",
          .grid = grid,
          .block = block,
          .outputWords = grid.count() * block.count()};
}

std::vector<uint32_t> countFrom(uint32_t first, size_t count) {
  std::vector<uint32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

TestKernel matrixKernel(const std::string& body, uint32_t threads, bool ofHalves) {
  constexpr uint32_t kWordsOfThread = 16;
  TestKernel kernel{.ptx = kernelOpening(".extern .shared .align 16 .b8 memory[];") + R"(
    .reg .b32 %a<8>, %b<8>, %f<8>, %s<8>, %r<4>, %rows, %warp; .reg .b64 %own; .reg .pred %p;
    mad.wide.u32 %own, %global, 64, %in;
    ld.v4.b32 {%a0, %a1, %a2, %a3}, [%own]; ld.v4.b32 {%a4, %a5, %a6, %a7}, [%own+16];
    ld.v4.b32 {%b0, %b1, %b2, %b3}, [%own+32]; ld.v4.b32 {%b4, %b5, %b6, %b7}, [%own+48];
    mad.wide.u32 %own, %global, 64, %out;
    mov.b64 {%f0, %f1}, 0; mov.b64 {%f2, %f3}, 0; mov.b64 {%f4, %f5}, 0; mov.b64 {%f6, %f7}, 0;
    mov.b64 {%s0, %s1}, 0; mov.b64 {%s2, %s3}, 0; mov.b64 {%s4, %s5}, 0; mov.b64 {%s6, %s7}, 0;
    shr.u32 %warp, %thread, 5; mov.u32 %rows, memory; mad.lo.u32 %rows, %warp, 1024, %rows;
    mad.lo.u32 %r0, %lane, 32, %rows;
    st.shared.v4.b32 [%r0], {%a0, %a1, %a2, %a3}; st.shared.v4.b32 [%r0+16], {%b4, %b5, %b6, %b7};
    bar.warp.sync -1;)" + body +
                           R"(
    end: st.v4.b32 [%own], {%f0, %f1, %f2, %f3}; st.v4.b32 [%own+16], {%f4, %f5, %f6, %f7};
    st.v4.b32 [%own+32], {%s0, %s1, %s2, %s3}; st.v4.b32 [%own+48], {%s4, %s5, %s6, %s7}; })",
                    .grid = {2},
                    .block = {threads},
                    .outputWords = size_t{2} * threads * kWordsOfThread,
                    .number = 3,
                    .dynamicSharedBytes = threads * 32};
  // No zeros, as the sign of a sum of them is open.
  constexpr std::array<uint32_t, 4> kHalves{0x3C00, 0x4000, 0x4200, 0xBC00};
  std::mt19937 random(threads);
  for (size_t word = 0; word < kernel.outputWords; ++word) {
    const uint32_t bits = random();
    kernel.input.push_back(ofHalves ? kHalves[bits % 4] | kHalves[bits / 4 % 4] << 16 : bits);
  }
  return kernel;
}

}  // namespace anywarp::test
