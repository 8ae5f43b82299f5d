// Random chains of matrix products, whose factors and sums are shared in every way. The thread
// engine has none of the code that keeps them in memory.
#include <gtest/gtest.h>

#include <random>

#include "engines/kernel_runner.h"
#include "support/format.h"

namespace anywarp::test {
namespace {

struct Form {
  const char* spelling;
  int a;  // registers
  int b;
  int c;
  uint32_t kept;  // the bits that leave a finite factor of moderate size
  uint32_t set;
  int small = 0;  // so many of the factors' registers have bytes within 15 of zero
};

constexpr std::array kForms = std::to_array<Form>({
    {"m16n8k16.row.col.f32.f16.f16.f32", 4, 2, 4, 0xb3ffb3ff, 0},
    {"m16n8k8.row.col.f16.f16.f16.f16", 2, 1, 2, 0xb3ffb3ff, 0},
    {"m16n8k16.row.col.f32.bf16.bf16.f32", 4, 2, 4, 0x81ff81ff, 0x3e003e00},
    {"m16n8k8.row.col.f32.tf32.tf32.f32", 4, 2, 4, 0x81ffffff, 0x3e000000},
    {"m16n8k32.row.col.s32.s8.u8.s32", 4, 2, 4, 0xffffffff, 0},
    {"m8n8k16.row.col.s32.u8.s8.s32", 1, 1, 2, 0xffffffff, 0, 4},
    {"m16n8k32.row.col.s32.s8.s8.s32", 4, 2, 4, 0xffffffff, 0, 8},
    {"m16n8k16.row.col.s32.s8.s8.s32", 2, 1, 4, 0xffffffff, 0, 8},
});

constexpr int kRegisters = 12;

class ChainWriter {
 public:
  ChainWriter(const Form& form, uint64_t seed) : form_(form), random_(seed) {}

  std::string write() {
    text_ = kernelOpening() +
            ".reg .b32 %f<12>, %s<12>, %round, %spare; .reg .b64 %own; .reg .pred %p;\n" +
            formatted("mad.wide.u32 %own, %global, {}, %in;\n", 4 * kRegisters);
    for (int index = 0; index < kRegisters; ++index) {
      text_ += formatted("ld.global.b32 %f{0}, [%own+{1}]; mov.b32 %s{0}, 0;\n", index, 4 * index);
      tame(index);
    }
    text_ += "mov.u32 %round, %number;\n";
    steps(6);
    text_ += "again:\n";
    steps(20);
    text_ +=
        "sub.u32 %round, %round, 1; setp.ne.u32 %p, %round, 0; @%p bra again;\n"
        "setp.ge.u32 %p, %thread, 32; @%p bra end;\n";
    steps(4, /*mayWait=*/false);
    text_ += formatted("end: mad.wide.u32 %own, %global, {}, %out;\n", 4 * kRegisters);
    for (int index = 0; index < kRegisters; ++index) {
      text_ += formatted("st.global.b32 [%own+{}], %s{};\n", 4 * index, index);
    }
    return text_ + "ret; }\n";
  }

 private:
  int below(int bound) { return static_cast<int>(random_() % bound); }

  void tame(int index) {
    text_ += formatted("and.b32 %f{0}, %f{0}, {1}; or.b32 %f{0}, %f{0}, {2};\n", index, form_.kept,
                       form_.set);
    if (index < form_.small) {
      text_ += formatted("and.b32 %f{0}, %f{0}, 0x0f0f0f0f; or.b32 %f{0}, %f{0}, {1};\n", index,
                         index % 2 == 0 ? 0 : 0xf1f1f1f1);
    }
  }

  /// Mostly one of three runs, so that products meet the same ones again.
  std::string registers(char kind, int count, bool mayStraddle) {
    const int first = mayStraddle && below(5) == 0 ? below(kRegisters) : 4 * below(3);
    std::string list;
    for (int index = 0; index < count; ++index) {
      list += formatted("{}%{}{}", index == 0 ? "{" : ", ", kind, (first + index) % kRegisters);
    }
    return list + "}";
  }

  void steps(int count, bool mayWait = true) {
    for (; count > 0; --count) {
      const int kind = below(15);
      if (kind == 0 && mayWait) {
        text_ += "bar.sync 0;\n";
      } else if (kind == 1) {
        const int factor = below(kRegisters);
        text_ += formatted("mov.b32 %f{}, %s{};\n", factor, below(kRegisters));
        tame(factor);
      } else if (kind == 2) {
        text_ += formatted("mov.b32 %spare, %s{0}; mov.b32 %s{0}, %s{1}; mov.b32 %s{1}, %spare;\n",
                           below(kRegisters), below(kRegisters));
      } else if (kind == 3) {
        text_ += formatted("setp.gt.u32 %p, %thread, {}; @%p mov.b32 %s{}, %s{};\n", below(64),
                           below(kRegisters), below(kRegisters));
      } else if (kind == 4 && count > 3) {
        const int label = labels_++;
        text_ += formatted("setp.eq.u32 %p, %round, {}; @%p bra past{};\n", below(4), label);
        steps(3, mayWait);
        text_ += formatted("past{}:\n", label);
      } else {
        const std::string d = registers('s', form_.c, false);
        const std::string a = registers('f', form_.a, true);
        const std::string b = registers('f', form_.b, true);
        text_ += formatted("mma.sync.aligned.{} {}, {}, {}, {};\n", form_.spelling, d, a, b,
                           kind < 11 ? d : registers('s', form_.c, true));
      }
    }
  }

  Form form_;
  std::mt19937_64 random_;
  std::string text_;
  int labels_ = 0;
};

TEST(Products, ChainsAgreeWithTheThreadEngine) {
  for (uint64_t seed = 0; seed < 4 * kForms.size(); ++seed) {
    TestKernel kernel{.ptx = ChainWriter(kForms.at(seed % kForms.size()), seed).write(),
                      .grid = {1},
                      .block = {64},
                      .outputWords = size_t{64} * kRegisters,
                      .number = 3};
    kernel.input.resize(kernel.outputWords);
    std::ranges::generate(kernel.input, std::mt19937(seed));
    const uint64_t round = seed / kForms.size();
    const Build build{.engine = EngineChoice::Warp,
                      .processor = round % 2 == 0 ? "native" : "x86-64-v3",
                      .drafting = round < 2 ? Drafting::Never : Drafting::Always};
    EXPECT_EQ(
        differenceOf(runKernel(kernel, {.engine = EngineChoice::Thread}), runKernel(kernel, build)),
        "")
        << kernel.ptx;
  }
}

}  // namespace
}  // namespace anywarp::test
