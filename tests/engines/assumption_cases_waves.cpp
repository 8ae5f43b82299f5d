// For the optimizations of the back end whose lanes are a wave's.
#include <bit>

#include "engines/assumption_cases.h"

namespace anywarp::test {
namespace {

uint32_t productOfSubnormalHalves(uint32_t thread, uint32_t /*global*/) {
  // Each of 16 terms is 2^-24 times the warp's own factor.
  const uint32_t warp = thread / 32;
  return warp % 2 == 0 ? 0 : std::bit_cast<uint32_t>(0x1p-20F * static_cast<float>(1 << warp));
}

}  // namespace

std::vector<AssumptionCase> waveCases() {
  return {
      {"PatternsThatAreRegularButForOneLane",
       {"choose-shuffles"},
       R"(setp.eq.u32 %p0, %lane, 29; xor.b32 %r1, %lane, 1; selp.b32 %r1, 3, %r1, %p0;
          shfl.sync.idx.b32 %r2, %word, %r1, 31, -1; shfl.sync.down.b32 %r3, %word, 3, 31, -1;
          shfl.sync.idx.b32 %r4, %word, 7, 31, -1; shfl.sync.up.b32 %r5, %word, 2, 0x1000, -1;
          mad.lo.u32 %r0, %r2, 3, %r3; mad.lo.u32 %r0, %r0, 5, %r4; mad.lo.u32 %r0, %r0, 7, %r5;)",
       [](uint32_t thread, uint32_t global) {
         const uint32_t lane = thread % 32;
         const auto from = [&](uint32_t source) { return inputWord(global - lane + source); };
         const uint32_t swapped = from(lane == 29 ? 3 : lane ^ 1);
         const uint32_t below = from(lane < 29 ? lane + 3 : lane);
         return ((swapped * 3 + below) * 5 + from(7)) * 7 + from(lane % 16 < 2 ? lane : lane - 2);
       }},
      {"HalvesOfWhichOneIsMadeOfTheOther",
       {"pair-halves"},
       R"(and.b32 %r1, %thread, 7; cvt.rn.f16.u32 %h0, %r1;
          add.rn.f16 %h0, %h0, %h0; add.rn.f16 %h1, %h0, %h0; mov.b32 %r1, {%h0, %h1};
          mov.b32 %r2, {%h1, %h0}; mul.rn.f16x2 %r1, %r1, %r1; add.rn.f16x2 %r1, %r1, %r2;
          mov.b32 {%h0, %h1}, %r1; cvt.rzi.u32.f16 %r1, %h0; cvt.rzi.u32.f16 %r2, %h1;
          mad.lo.u32 %r0, %r2, 1000, %r1;)",
       [](uint32_t thread, uint32_t) {
         const uint32_t low = thread % 8 * 2;
         const uint32_t high = 2 * low;
         return (high * high + low) * 1000 + low * low + high;
       }},
      {"SumsSideBySideOfWhichOneFeedsTheOther",
       {"pair-floats"},
       R"(and.b32 %r1, %thread, 7; cvt.rn.f32.u32 %f0, %r1; mov.f32 %f1, 1.0; mov.f32 %f2, 2.0;
          mov.u32 %r1, 0;
          again: fma.rn.f32 %f1, %f0, %f0, %f1; fma.rn.f32 %f2, %f0, %f1, %f2;
          add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, %number; @%p0 bra again;
          cvt.rzi.u32.f32 %r1, %f1; cvt.rzi.u32.f32 %r2, %f2; mad.lo.u32 %r0, %r2, 1000, %r1;)",
       [](uint32_t thread, uint32_t) {
         const uint32_t x = thread % 8;
         const uint32_t second =
             2 + x * (kCaseNumber + x * x * kCaseNumber * (kCaseNumber + 1) / 2);
         return second * 1000 + 1 + kCaseNumber * x * x;
       }},
      {"RowAndIndexThatOverflowApartButNotTogether",
       {"hoist-bases"},
       R"(mov.u32 %r0, 0; mov.u32 %r1, 0; mad.lo.u32 %r2, %number, 0x3000000, %thread;
          again: mul.lo.u32 %r3, %r1, %r1; xor.b32 %r3, %r3, 0xc4000000; add.u32 %r3, %r3, %r2; shl.b32 %r3, %r3, 3;
          add.u32 %r3, %r3, %word; xor.b32 %r0, %r0, %r3;
          add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, %number; @%p0 bra again;)",
       [](uint32_t thread, uint32_t global) {
         uint32_t bits = 0;
         for (uint32_t i = 0; i < kCaseNumber; ++i) {
           bits ^= inputWord(global) + 8 * (i * i + thread);
         }
         return bits;
       }},
      {"LocalWordsAndPairsAtEachLanesOwnIndex",
       {"index-frames"},
       R"(.local .align 8 .b32 six[6]; mov.u64 %d0, six;
          st.local.v2.u32 [%d0], {1, 2}; st.local.v2.u32 [%d0+8], {3, 4}; st.local.v2.u32 [%d0+16], {5, 6};
          and.b32 %r1, %thread, 3; mad.wide.u32 %d1, %r1, 4, %d0; st.local.u32 [%d1+8], %word;
          rem.u32 %r1, %thread, 3; mad.wide.u32 %d1, %r1, 8, %d0; ld.local.v2.u32 {%r1, %r2}, [%d1];
          mad.lo.u32 %r0, %r1, 7, %r2;)",
       [](uint32_t thread, uint32_t global) {
         std::array<uint32_t, 6> six{1, 2, 3, 4, 5, 6};
         six.at(2 + thread % 4) = inputWord(global);
         return 7 * six.at(thread % 3 * 2) + six.at(thread % 3 * 2 + 1);
       }},
      {"LanesThatPartAndMeetInEachOfFiveRounds",
       {"unroll-loops"},
       R"(mov.u32 %r0, 0; mov.u32 %r1, 0;
          again: shr.u32 %r2, %lane, %r1; and.b32 %r2, %r2, 1; setp.eq.u32 %p0, %r2, 0;
          @%p0 bra meet; shl.b32 %r2, %word, %r1; xor.b32 %r0, %r0, %r2;
          meet: shfl.sync.bfly.b32 %r2, %lane, %r1, 31, -1; mad.lo.u32 %r0, %r0, 3, %r2;
          add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 5; @%p0 bra again;)",
       [](uint32_t thread, uint32_t global) {
         uint32_t sum = 0;
         for (uint32_t bit = 0; bit < 5; ++bit) {
           sum = (sum ^ (thread >> bit & 1) * (inputWord(global) << bit)) * 3 + (thread % 32 ^ bit);
         }
         return sum;
       }},
      {"ProductOfSubnormalHalvesInEveryOtherWarp",
       {"matrix-cores"},
       R"(mov.u32 %r0, 0; and.b32 %r1, %thread, 32; setp.eq.u32 %p0, %r1, 0; @%p0 bra end;
          shr.u32 %r1, %thread, 5; mad.lo.u32 %r1, %r1, 0x04000400, 0x3c003c00;
          mov.b32 %r2, 0x00010001; mov.f32 %f0, 0.0;
          mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32
            {%f0, %f1, %f2, %f3}, {%r2, %r2, %r2, %r2}, {%r1, %r1}, {%f0, %f0, %f0, %f0};
          mov.b32 %r0, %f3; end:)",
       productOfSubnormalHalves},
      {"HalvesOfWordsAtAnOffsetWhoseTopBitIsSet",
       {"sink-offsets", "join-halves"},
       R"(mad.lo.u32 %r1, %thread, 4, 0x80000000; cvt.u64.u32 %d0, %r1; sub.u64 %d1, %in, 0x80000000;
          mov.u32 %r3, %number; mov.u32 %r0, 0;
          again: add.u64 %d2, %d1, %d0; ld.global.u32 %r2, [%d2]; add.u64 %d1, %d1, 4;
          prmt.b32 %r4, %word, %r2, 0x5410; prmt.b32 %r5, %word, %r2, 0x7632;
          mad.lo.u32 %r0, %r4, 3, %r5; sub.u32 %r3, %r3, 1; setp.ne.u32 %p0, %r3, 0; @%p0 bra again;)",
       [](uint32_t thread, uint32_t global) {
         const uint32_t own = inputWord(global);
         const uint32_t last = inputWord(thread + kCaseNumber - 1);
         return ((own & 0xffff) | last << 16) * 3 + (own >> 16 | (last & 0xffff0000));
       }},
      {"BranchOnAFloatThatAllLanesShare",
       {"flush-mode"},
       R"(cvt.rn.f32.u32 %f0, %number; setp.gt.ftz.f32 %p0, %f0, 3.0; @%p0 bra end;
          st.volatile.global.u32 [%own], %word; mov.u32 %word, 0; end: mov.u32 %r0, %word;)",
       [](uint32_t, uint32_t global) { return inputWord(global); }},
      // LLVM 22.1 would drop the masks on its way to a multiplication of 24 bits.
      {"WideProductOfMaskedFactors",
       {"optimize"},
       R"(and.b32 %r1, %word, 0xffffff; mul.lo.u32 %r2, %word, %word; and.b32 %r2, %r2, 0xffffff;
          mov.b64 %d0, {%global, %number}; mad.wide.u32 %d0, %r1, %r2, %d0; mov.b64 {%r1, %r2}, %d0;
          xor.b32 %r0, %r1, %r2;)",
       [](uint32_t, uint32_t global) {
         const uint32_t word = inputWord(global);
         const uint64_t sum = uint64_t{word & 0xffffff} * (word * word & 0xffffff) +
                              (uint64_t{kCaseNumber} << 32 | global);
         return static_cast<uint32_t>(sum ^ sum >> 32);
       }},
  };
}

}  // namespace anywarp::test
