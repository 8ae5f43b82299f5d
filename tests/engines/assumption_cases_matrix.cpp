#include <array>

#include "engines/assumption_cases.h"

namespace anywarp::test {

std::vector<AssumptionCase> matrixCases() {
  return {
      {"QuadsThatWrapRoundOrLoseALane",
       {"quads"},
       R"(shr.u32 %r1, %thread, 2; and.b32 %r2, %thread, 3; mad.lo.u32 %r1, %r1, %number, %r2;
          sub.u32 %r2, %r1, 42; cvt.u16.u32 %h0, %r2; cvt.u64.u16 %d0, %h0; mov.u32 %r0, 7;
          mad.lo.u64 %d0, %d0, 4, %in; setp.lt.u16 %p0, %h0, 4096; @%p0 ld.global.u32 %r0, [%d0];
          and.b32 %r3, %thread, 28; mul.lo.u32 %r3, %r3, %number;
          shr.u32 %r3, %r3, 4; and.b32 %r4, %thread, 3;
          xor.b32 %r3, %r3, %r4; mad.wide.u32 %d1, %r3, 4, %in; ld.global.u32 %r3, [%d1];
          add.u32 %r0, %r0, %r3;)",
       [](uint32_t thread, uint32_t) {
         const uint32_t index = thread / 4 * kCaseNumber + thread % 4;
         return (index < 42 ? 7 : inputWord(index - 42)) +
                inputWord(((thread & 28) * kCaseNumber >> 4) ^ thread % 4);
       }},
      {"SumsThatAreAlsoFactorsAndOutliveABarrier",
       {"block-products"},
       R"(mov.b32 %r1, 0x01010101; mov.b32 %r2, 0;
          mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r3, %r4}, {%r1}, {%r1}, {%r2, %r2};
          mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r5, %r6}, {%r3}, {%r4}, {%r3, %r4};
          bar.sync 0;
          mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r5, %r6}, {%r1}, {%r3}, {%r6, %thread};
          mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%r5, %r6}, {%r1}, {%r1}, {%r6, %r5};
          mad.lo.u32 %r0, %r5, 4096, %r6; add.u32 %r0, %r0, %r4;)",
       [](uint32_t thread, uint32_t) {
         return (thread + 4 * 16 + 16) * 4096 + (16 + 4 * 16 * 16 + 4 * 16 + 16) + 16;
       }},
      {"ThreeProductsWhoseTailsMustNotMeet",
       {"join-products"},
       R"(and.b32 %r1, %thread, 3; setp.eq.u32 %p0, %r1, 0; selp.b32 %r1, 0x3f801000, 0, %p0;
          and.b32 %r2, %r1, 0xffffe000; sub.f32 %r3, %r1, %r2; mov.b32 %r4, 0;
          mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%r0, %r5, %r6, %r7},
            {%r3, %r3}, {%r2}, {%r4, %r4, %r4, %r4};
          mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%r0, %r5, %r6, %r7},
            {%r2, %r2}, {%r3}, {%r0, %r5, %r6, %r7};
          mma.sync.aligned.m16n8k4.row.col.f32.tf32.tf32.f32 {%r0, %r5, %r6, %r7},
            {%r2, %r2}, {%r2}, {%r0, %r5, %r6, %r7};)",
       [](uint32_t, uint32_t) { return 0x3f802000U; }},
      {"ColumnsThatLoseALane",
       {"columns"},
       R"(mov.u32 %r1, %laneid; and.b32 %r2, %r1, 3; shr.u32 %r1, %r1, 2;
          mad.lo.u32 %r1, %r2, 1000, %r1; mad.wide.u32 %d0, %r1, 4, %in; mov.u32 %r0, 7;
          ld.global.u32 %r3, [%d0+404]; setp.ne.u32 %p0, %thread, 37; @%p0 ld.global.u32 %r0, [%d0];
          add.u32 %r0, %r0, %r3;)",
       [](uint32_t thread, uint32_t) {
         const uint32_t index = thread % 4 * 1000 + thread % 32 / 4;
         return (thread == 37 ? 7 : inputWord(index)) + inputWord(index + 101);
       }},
      {"BytesThatAreJustSmallEnoughOrNotInOneLane",
       {"small-products"},
       R"(shr.u32 %r1, %thread, 5; prmt.b32 %r1, 0xf010f10f, 0x0f0f7f80, %r1; prmt.b32 %r1, %r1, 0, 0;
          setp.eq.u32 %p0, %thread, 255; selp.b32 %r2, 0x7f7f7f7f, %r1, %p0;
          setp.eq.u32 %p1, %block, 0; selp.b32 %r3, 0x80808080, 0x7f7f7f7f, %p1;
          mma.sync.aligned.m16n8k32.row.col.s32.s8.s8.s32 {%r4, %r5, %r6, %r0},
            {%r1, %r1, %r1, %r2}, {%r3, %r3}, {%thread, %thread, %thread, %thread};)",
       [](uint32_t thread, uint32_t global) {
         constexpr std::array kOfWarp{15, -15, 16, -16, -128, 127, 15, 15};
         const int row = 32 * kOfWarp.at(thread / 32) + (thread >= 252 ? 4 * (127 - 15) : 0);
         return thread + row * (global < 256 ? -128 : 127);
       }},
  };
}

}  // namespace anywarp::test
