// Loads whose addresses have a shape become wide ones, which must stay on the pages that active
// lanes read. Here those bytes touch an unmapped page on one side.
#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cstring>
#include <random>

#include "engines/kernel_runner.h"
#include "support/error.h"

namespace anywarp::test {
namespace {

constexpr uint32_t kPageBytes = 4096;
constexpr uint32_t kMappedBytes = 4 * kPageBytes;

/// `sharers` lanes read from each struct, `members` elements each.
struct LoadPattern {
  uint32_t bytes;
  uint32_t sharers;
  uint32_t step;
  uint32_t stride;
  std::vector<uint32_t> members;

  uint32_t offsetOf(uint32_t lane) const { return lane / sharers * stride + lane % sharers * step; }
};

LoadPattern randomPattern(std::mt19937& random) {
  const uint32_t bytes = 1U << random() % 3;
  LoadPattern pattern{bytes, 1U << random() % 4};
  for (uint32_t member = 0, count = 1 + random() % 4; pattern.members.size() < count; ++member) {
    if (random() % 4 != 0) {
      pattern.members.push_back(member * bytes);
    }
  }
  pattern.step = random() % 4 == 0 ? 0 : pattern.members.back() + bytes;
  pattern.stride = std::max(pattern.sharers * pattern.step, bytes) + random() % 3 * bytes;
  return pattern;
}

/// The input is the address. The lanes below `number` take part, unless `masked` is false.
std::string kernelFor(const LoadPattern& pattern, bool masked) {
  std::string ptx = kernelOpening() + ".reg .b32 %r<3>; .reg .b64 %d<2>; .reg .pred %p;\n";
  ptx += masked ? "setp.ge.u32 %p, %thread, %number; @%p bra end;\n" : "";
  ptx += formatted(
      "ld.global.u64 %d0, [%in]; div.u32 %r0, %thread, {0}; rem.u32 %r1, %thread, {0};\n"
      "mad.wide.u32 %d0, %r0, {1}, %d0; mad.wide.u32 %d0, %r1, {2}, %d0; mov.u32 %r2, 0;\n",
      pattern.sharers, pattern.stride, pattern.step);
  for (const uint32_t member : pattern.members) {
    ptx += formatted("ld.global.u{} %r0, [%d0+{}]; mad.lo.u32 %r2, %r2, 65599, %r0;\n",
                     8 * pattern.bytes, member);
  }
  return ptx + "mad.wide.u32 %d1, %thread, 4, %out; st.global.u32 [%d1], %r2;\nend: ret;\n}\n";
}

std::vector<uint32_t> expectedOf(const LoadPattern& pattern, const uint8_t* base, uint32_t lanes) {
  std::vector<uint32_t> sums(32);
  for (uint32_t lane = 0; lane < lanes; ++lane) {
    for (const uint32_t member : pattern.members) {
      uint32_t value = 0;
      std::memcpy(&value, base + pattern.offsetOf(lane) + member, pattern.bytes);
      sums[lane] = sums[lane] * 65599 + value;
    }
  }
  return sums;
}

TEST(ShapedLoads, GiveTheirElementsAndStayOnTheirPages) {
  std::mt19937 random(1);
  auto* const mapping = static_cast<uint8_t*>(
      mmap(nullptr, kMappedBytes + 2 * kPageBytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  uint8_t* const begin = mapping + kPageBytes;
  ASSERT_EQ(mprotect(begin, kMappedBytes, PROT_READ | PROT_WRITE), 0);
  std::generate_n(begin, kMappedBytes, std::ref(random));

  for (int round = 0; round < 60; ++round) {
    const LoadPattern pattern = randomPattern(random);
    const uint32_t lanes = round % 3 == 0 ? 32 : 1 + random() % 32;
    const uint32_t reach = pattern.offsetOf(lanes - 1) + pattern.members.back() + pattern.bytes;
    for (const uint8_t* base : {begin - pattern.members[0], begin + kMappedBytes - reach}) {
      const auto address = reinterpret_cast<uint64_t>(base);
      const TestKernel kernel{
          .ptx = kernelFor(pattern, round % 3 != 0),
          .block = {32},
          .outputWords = 32,
          .input = {static_cast<uint32_t>(address), static_cast<uint32_t>(address >> 32)},
          .number = lanes};
      const Build build{EngineChoice::Warp, round % 2 == 0 ? "native" : "x86-64-v3"};
      ASSERT_EQ(runKernel(kernel, build), expectedOf(pattern, base, lanes)) << kernel.ptx;
      // A draft stores each shuffle, which takes other ways through LLVM.
      ASSERT_EQ(runKernel(kernel, {.processor = build.processor, .drafting = Drafting::Always}),
                expectedOf(pattern, base, lanes))
          << kernel.ptx;
    }
  }
  munmap(mapping, kMappedBytes + 2 * kPageBytes);
}

/// Leaves in %r0 a place for each of 128 threads, by moving and mixing the bits of its index, as
/// Triton does against bank conflicts.
std::string swizzledAddress(std::mt19937& random, uint32_t bytes) {
  std::array<uint32_t, 7> bits{0, 1, 2, 3, 4, 5, 6};
  for (uint32_t swaps = random() % 4; swaps > 0; --swaps) {
    std::swap(bits.at(random() % 7), bits.at(random() % 7));
  }
  std::string ptx = "mov.u32 %r0, 0;\n";
  uint32_t used = 0;
  for (uint32_t bit = 0; bit < bits.size(); ++bit) {
    const uint32_t mixed = random() % 3 == 0 ? used & random() : 0;
    used |= 1U << bits.at(bit);
    ptx +=
        formatted("bfe.u32 %r1, %thread, {}, 1; mul.lo.u32 %r1, %r1, {}; xor.b32 %r0, %r0, %r1;\n",
                  bit, (1U << bits.at(bit) | mixed) * bytes);
  }
  return ptx + "mov.u32 %r1, tile; add.u32 %r0, %r0, %r1;\n";
}

TEST(ShapedLoads, FollowSwizzlesOfSharedMemory) {
  std::mt19937 random(1);
  for (int round = 0; round < 60; ++round) {
    const auto [form, values, bytes] =
        std::array{
            std::tuple("b16", "%r2", 2),
            std::tuple("b32", "%r2", 4),
            std::tuple("v2.b32", "{%r2, %r3}", 8),
            std::tuple("v4.b32", "{%r2, %r3, %r4, %r5}", 16),
        }
            .at(round % 4);
    std::string ptx =
        kernelOpening() + ".reg .b32 %r<6>; .reg .b64 %d; .shared .align 16 .b8 tile[2048];\n";
    for (int word = 0; word < 4; ++word) {
      ptx += formatted("mad.lo.u32 %r{}, %thread, 4, {};\n", 2 + word, word);
    }
    for (int trip = 0; trip < 2; ++trip) {
      ptx += swizzledAddress(random, bytes) +
             formatted("st.shared.{} [%r0], {}; bar.sync 0;\n", form, values);
      ptx += swizzledAddress(random, bytes) +
             formatted("ld.shared.{} {}, [%r0]; bar.sync 0;\n", form, values);
    }
    ptx += "mad.wide.u32 %d, %thread, 16, %out; st.global.v4.b32 [%d], {%r2, %r3, %r4, %r5};\n}\n";
    const TestKernel kernel{.ptx = ptx, .block = {128}, .outputWords = 512};
    const auto expected = runKernel(kernel, {EngineChoice::Thread});
    for (const char* processor : {"native", "x86-64-v3"}) {
      ASSERT_EQ(differenceOf(expected, runKernel(kernel, {EngineChoice::Warp, processor})), "")
          << processor << ptx;
    }
  }
}

}  // namespace
}  // namespace anywarp::test
