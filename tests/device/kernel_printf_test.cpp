#include "device/host/kernel_printf.h"

#include <gmock/gmock.h>

#include <cstdio>
#include <cstring>

namespace anywarp::host {
namespace {

template <typename... Values>
std::string kernelText(const char* format, Values... values) {
  std::vector<std::byte> packed;
  [[maybe_unused]] const auto pack = [&](auto value) {
    const size_t offset = (packed.size() + sizeof value - 1) / sizeof value * sizeof value;
    packed.resize(offset + sizeof value);
    std::memcpy(packed.data() + offset, static_cast<void*>(&value), sizeof value);
  };
  (pack(values), ...);
  std::string text;
  EXPECT_EQ(formatKernelText(format, packed.data(), text), static_cast<int>(sizeof...(values)));
  return text;
}

TEST(Print, FormatsEveryKindOfArgument) {
  EXPECT_EQ(kernelText("%d %lld %c %f %s", -1, -5000000000LL, int{'x'}, 1.5, "text"),
            "-1 -5000000000 x 1.500000 text");
  EXPECT_EQ(kernelText("%u %#x %o %zu %hd %hhu", -1, 255, 8, size_t{1} << 40, 65535, 257),
            "4294967295 0xff 10 1099511627776 -1 1");
  EXPECT_EQ(kernelText("%.2e %G %a %lf", 1234.5, 1e-10, 1.0, 2.0),
            "1.23e+03 1E-10 0x1p+0 2.000000");
  EXPECT_EQ(kernelText("%p %s", reinterpret_cast<void*>(16), nullptr), "0x10 (null)");
}

TEST(Print, HonoursFlagsWidthsAndPrecisions) {
  EXPECT_EQ(kernelText("[%-4d|%+05d|%.3s]", 7, 7, "abcdef"), "[7   |+0007|abc]");
  EXPECT_EQ(kernelText("[%*d|%*.*f|%.*f]", -3, 1, 6, 2, 0.5, -1, 0.5), "[1  |  0.50|0.500000]");
}

TEST(Print, LeavesWhatIsNoConversionAsText) {
  EXPECT_EQ(kernelText("100%% %n %5y %"), "100% %n %5y %");
}

TEST(Print, HoldsTextBackUntilItIsFlushed) {
  testing::internal::CaptureStdout();
  printFromKernel("kernel\n", nullptr);
  std::puts("host");
  flushKernelOutput();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "host\nkernel\n");
}

}  // namespace
}  // namespace anywarp::host
