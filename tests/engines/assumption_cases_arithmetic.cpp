#include <bit>
#include <cmath>

#include "engines/assumption_cases.h"

namespace anywarp::test {
namespace {

/// %f0 is a subnormal of either sign, and %f1 is 1, which the compiler cannot know.
const std::string kSubnormalAndOne = R"(
  and.b32 %r1, %word, 0x807fffff; or.b32 %r1, %r1, 1; mov.b32 %f0, %r1;
  add.u32 %r2, %number, 0x3f7fffec; mov.b32 %f1, %r2;)";

uint32_t subnormalOf(uint32_t /*thread*/, uint32_t global) {
  return (inputWord(global) & 0x807fffff) | 1;
}

uint32_t signOf(uint32_t /*thread*/, uint32_t global) { return inputWord(global) & 0x80000000; }

AssumptionCase flushing(std::string name, const std::string& body, auto expected) {
  return {std::move(name),
          {"flush-mode", "drop-flushes"},
          kSubnormalAndOne + body + "mov.b32 %r0, %f2;",
          expected};
}

uint32_t sumOfExtremeBytes(uint32_t /*thread*/, uint32_t global) {
  int sum = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    sum += static_cast<int8_t>((inputWord(global) & 0x80800080) >> shift) * -128;
  }
  return sum;
}

}  // namespace

std::vector<AssumptionCase> arithmeticCases() {
  return {
      flushing("SelectThatLooksLikeAMinimum",
               "setp.lt.ftz.f32 %p0, %f0, %f1; selp.f32 %f2, %f0, %f1, %p0;", subnormalOf),
      flushing("SelectThatLooksLikeAClamp",
               "setp.gt.ftz.f32 %p0, %f0, 0fbf800000; selp.f32 %f2, %f0, 0fbf800000, %p0;",
               subnormalOf),
      flushing("BranchThatLooksLikeAMinimum",
               "mov.f32 %f2, %f1; setp.lt.ftz.f32 %p0, %f0, %f1; @!%p0 bra end;"
               "mov.f32 %f2, %f0; end:",
               subnormalOf),
      flushing("SelectOfZeroForWhatEqualsZero",
               "setp.eq.ftz.f32 %p0, %f0, 0f00000000; selp.f32 %f2, 0f00000000, %f0, %p0;",
               [](uint32_t, uint32_t) { return 0U; }),
      flushing("TestOfBitsThatLooksLikeAComparison",
               "add.ftz.f32 %f1, %f1, %f1; abs.f32 %f3, %f0; mov.b32 %r3, %f3;"
               "setp.eq.u32 %p0, %r3, 0; selp.f32 %f2, %f1, %f0, %p0;",
               subnormalOf),
      flushing(
          "TestOfADoublesBitsThatLooksLikeAComparison",
          "add.ftz.f32 %f1, %f1, %f1; { .reg .f64 %real;"
          "and.b32 %r3, %word, 255; or.b32 %r3, %r3, 1; cvt.u64.u32 %d1, %r3; mov.u32 %r4, tile;"
          "mad.lo.u32 %r4, %thread, 8, %r4; st.shared.u64 [%r4], %d1; bar.sync 0;"
          "ld.shared.f64 %real, [%r4]; abs.f64 %real, %real; mov.b64 %d1, %real; }"
          "setp.eq.u64 %p0, %d1, 0; selp.f32 %f2, %f1, %f0, %p0;",
          subnormalOf),
      flushing("SubnormalBesideAConversionToAnInteger",
               R"(add.ftz.f32 %f1, %f1, %f1; abs.f32 %f0, %f0; cvt.rpi.s32.f32 %r1, %f0;
                  cvt.rzi.s32.f32 %r2, %f0; cvt.rzi.s32.f32 %r3, %f1; mad.lo.u32 %r1, %r2, 16, %r1;
                  mad.lo.u32 %r1, %r3, 256, %r1; mov.b32 %f2, %r1;)",
               [](uint32_t, uint32_t) { return 2 * 256 + 1U; }),
      flushing("ProductWithOne", "mul.ftz.f32 %f2, %f0, 0f3f800000;", signOf),
      flushing("SumWithMinusZero", "add.ftz.f32 %f2, %f0, 0f80000000;", signOf),
      flushing("ProductWithWhatTurnsOutToBeOne",
               "setp.lt.u32 %p0, %lane, 32; selp.f32 %f1, 0f3f800000, %f1, %p0;"
               "fma.rn.ftz.f32 %f2, %f0, %f1, 0f80000000;",
               signOf),
      flushing("MinimumThatMustFlush", "min.ftz.f32 %f2, %f0, %f1;", signOf),
      flushing("SubnormalThroughAShuffleBesideAnExactSum",
               "add.f32 %f0, %f0, 0f80000000; shfl.sync.idx.b32 %f0, %f0, %lane, 31, 0xffffffff;"
               "mul.ftz.f32 %f2, %f0, %f1;",
               signOf),
      {"DirectedRoundingOfExactAndUnboundedProducts",
       {"shorten-roundings"},
       R"(cvt.rn.f32.u32 %f0, %thread; fma.rn.f32 %f0, %f0, 0f3c000000, 0fbe800000;
          cvt.sat.f32.f32 %f1, %f0; fma.rm.f32 %f1, %f1, 0f437c0000, 0f4b400001;
          fma.rm.f32 %f2, %f0, 0fcb400001, 0f4b400001;
          mov.b32 %r1, %f1; mov.b32 %r2, %f2; xor.b32 %r0, %r1, %r2;)",
       [](uint32_t thread, uint32_t) {
         const auto down = [](double exact) {
           const auto nearest = static_cast<float>(exact);
           return exact == 0 ? 0x80000000
                             : std::bit_cast<uint32_t>(
                                   nearest > exact ? std::nextafter(nearest, -INFINITY) : nearest);
         };
         const double x = thread / 128.0 - 0.25;
         return down(std::clamp(x, 0.0, 1.0) * 252 + 12582913) ^ down((1 - x) * 12582913);
       }},
      {"BytesWhoseProductsSaturateInLanesThatBailOut",
       {"native-operations"},
       R"(and.b32 %r1, %thread, 33; setp.eq.u32 %p0, %r1, 33; @%p0 bra odd;
          bar.warp.sync 0xffffffff; bra met;
          odd: sub.u32 %r1, %number, 21; bar.warp.sync %r1;
          met: and.b32 %r1, %word, 0x80800080; dp4a.s32.s32 %r0, %r1, 0x80808080, 0;)",
       sumOfExtremeBytes},
      {"EqualVotesUnderDifferentMasks",
       {"simplify", "clean-up", "optimize"},
       R"(activemask.b32 %r1; vote.sync.ballot.b32 %r0, 1, %r1;
          setp.ge.u32 %p0, %lane, 5; @%p0 bra end;
          vote.sync.ballot.b32 %r2, 1, 31; activemask.b32 %r3; mad.lo.u32 %r0, %r2, %r3, %r0; end:)",
       [](uint32_t thread, uint32_t) { return thread % 32 < 5 ? 31U * 31 - 1 : ~0U; }},
      {"ChainWithAStoreAndALoadInIt",
       {"keep-order"},
       [] {
         std::string chain = "cvt.rn.f32.u32 %f0, %thread;";
         for (int link = 0; link < 64; ++link) {
           chain += link % 32 == 31
                        ? "st.global.f32 [%own], %f0; ld.volatile.global.f32 %f0, [%own];"
                        : "";
           chain += "fma.rn.f32 %f0, %f0, 0fbf800000, 0f40000000;";
         }
         return chain + "cvt.rzi.u32.f32 %r0, %f0;";
       }(),
       [](uint32_t thread, uint32_t) { return thread; }},
  };
}

}  // namespace anywarp::test
