#include "device/cpu/launch/kernel_object.h"

#include <gmock/gmock.h>

#include "support/file.h"

namespace anywarp::cpu {
namespace {

TEST(KernelObject, EachLoadGetsItsOwnCodeThoughDescriptorsAreReused) {
  const std::string code = readFile(TEST_KERNEL).value();
  const size_t marker = code.find(std::string("\0ZZZ", 4));
  std::vector<std::shared_ptr<const CpuKernel>> kernels;
  for (uint32_t number = 0; number < 20; ++number) {
    CompiledKernel compiled{.code = code, .file = "/evicted"};
    compiled.code[marker] = static_cast<char>(number);
    kernels.push_back(loadKernelObject(compiled, "probe"));
    EXPECT_EQ(kernels.back()->descriptor.frameBytes, 0x5a5a5a00 + number);
    if (number % 3 == 0) {
      kernels.pop_back();
    }
  }
}

TEST(KernelObject, BadCodeIsAnErrorThatNamesTheKernel) {
  EXPECT_THAT([] { loadKernelObject({.code = "no object"}, "probe"); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("kernel probe")));
}

}  // namespace
}  // namespace anywarp::cpu
