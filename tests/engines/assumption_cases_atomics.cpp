#include <algorithm>

#include "engines/assumption_cases.h"

namespace anywarp::test {

std::vector<AssumptionCase> atomicCases() {
  return {
      {"UpdatesByFoursThatLoseTheirFirstLaneOrAll",
       {"combine-atomics"},
       R"(mov.u32 %r1, tile; mad.lo.u32 %r2, %thread, 4, %r1; st.shared.u32 [%r2], 0x80000000; bar.sync 0;
          and.b32 %r3, %thread, 252; mad.lo.u32 %r3, %r3, 4, %r1; rem.u32 %r4, %thread, %number;
          setp.gt.u32 %p0, %r4, 4; @%p0 red.shared.max.s32 [%r3], %word;
          @%p0 red.shared.add.u32 [%r3+4], %word; bar.sync 0; ld.shared.u32 %r0, [%r2];)",
       [](uint32_t thread, uint32_t global) {
         uint32_t result = 0x80000000;
         for (uint32_t lane = 0; lane < 4 && thread % 4 < 2; ++lane) {
           const uint32_t word = inputWord(global - thread % 4 + lane);
           if ((thread - thread % 4 + lane) % kCaseNumber > 4) {
             result = thread % 4 == 0 ? std::max<int32_t>(result, word) : result + word;
           }
         }
         return result;
       }},
      {"NeighbouringSumsThatCrossALineOrLoseAPartner",
       {"pair-atomics"},
       R"(cvt.rn.f32.u32 %f0, %thread; setp.ne.u32 %p0, %thread, 255; setp.ne.and.u32 %p0, %thread, 37, %p0;
          @%p0 red.global.add.f32 [%own+4], %f0; div.u32 %r1, %thread, %number;
          mul.wide.u32 %d0, %r1, 4; sub.u64 %d0, %own, %d0; red.global.add.f32 [%d0], 1.0;
          membar.gl; bar.sync 0; ld.volatile.global.f32 %f1, [%own]; cvt.rzi.u32.f32 %r0, %f1;)",
       [](uint32_t thread, uint32_t) {
         uint32_t sum = thread == 0 || thread == 38 ? 0 : thread - 1;
         for (uint32_t other = 0; other < 256; ++other) {
           sum += other - other / kCaseNumber == thread ? 1 : 0;
         }
         return sum;
       }},
      {"SomeLanesOfAWarpEachNeedTheirOwnTicket",
       {"combine-atomics"},
       R"(mov.u32 %r1, tile; shr.u32 %r2, %thread, 5; mad.lo.u32 %r1, %r2, 4, %r1;
          st.shared.u32 [%r1], 0; bar.sync 0; cvt.u64.u32 %d0, %r1; cvta.shared.u64 %d0, %d0;
          mov.u32 %r2, 0; setp.ge.u32 %p0, %lane, %number; @%p0 bra end;
          atom.inc.u32 %r2, [%d0], 6;
          end: redux.sync.add.u32 %r0, %r2, 0xffffffff;)",
       [](uint32_t, uint32_t) { return 21U + 21 + 15; }},
  };
}

}  // namespace anywarp::test
