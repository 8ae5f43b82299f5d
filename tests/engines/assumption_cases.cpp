#include "engines/assumption_cases.h"

namespace anywarp::test {

TestKernel AssumptionCase::kernel() const {
  TestKernel kernel{.ptx = kernelOpening() + R"(
        .reg .b32 %r<8>, %word; .reg .b16 %h<2>; .reg .f32 %f<4>; .reg .b64 %d<4>, %own;
        .reg .pred %p<3>; .shared .align 16 .b8 tile[4096]; .local .align 8 .b8 array[64];
        mad.wide.u32 %own, %global, 4, %in; ld.global.u32 %word, [%own];
        mad.wide.u32 %own, %global, 4, %out;
        )" + body + "\nst.global.u32 [%own], %r0; ret; }\n",
                    .grid = {2},
                    .block = block,
                    .outputWords = 2 * block.count(),
                    .number = kCaseNumber};
  for (uint32_t index = 0; index < kInputWords; ++index) {
    kernel.input.push_back(inputWord(index));
  }
  return kernel;
}

std::vector<uint32_t> AssumptionCase::results() const {
  std::vector<uint32_t> words(2 * block.count());
  for (uint32_t global = 0; global < words.size(); ++global) {
    words[global] = expected(global % block.count(), global);
  }
  return words;
}

std::string listOf(const std::set<std::string>& names) {
  std::string list;
  for (const std::string& name : names) {
    list += name + ",";
  }
  return list;
}

}  // namespace anywarp::test
