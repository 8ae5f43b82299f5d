#include <algorithm>
#include <cstring>

#include "engines/assumption_cases.h"
#include "protocol/texture.h"
#include "support/format.h"

namespace anywarp::test {
namespace {

uint32_t inputBytes(uint32_t offset, uint32_t count) {
  uint32_t value = 0;
  for (uint32_t byte = offset + count; byte-- > offset;) {
    value = value << 8 | (inputWord(byte / 4) >> byte % 4 * 8 & 0xff);
  }
  return value;
}

/// Element i of the local array is the thread's word plus i.
const std::string kFillArray = R"(
  mov.u64 %d0, array; mov.u32 %r1, 0;
  fill: add.u32 %r2, %word, %r1; mad.wide.u32 %d1, %r1, 4, %d0; st.local.u32 [%d1], %r2;
  add.u32 %r1, %r1, 1; setp.lt.u32 %p0, %r1, 16; @%p0 bra fill;)";

/// Leaves the texture in %d0. Every thread writes the same descriptor, over the end of the input.
/// `texels` leaves their address in %d1.
std::string describe(const TextureDescriptor& texture, const std::string& texels) {
  constexpr size_t kAddress = offsetof(TextureDescriptor, levels);
  std::array<uint32_t, (kAddress + sizeof(TextureLevel)) / 4> words{};
  std::memcpy(words.data(), &texture, sizeof words);
  std::string code = "add.u64 %d0, %in, 8192;" + texels;
  for (size_t byte = 0; byte < sizeof words; byte += 4) {
    code += byte / 8 == kAddress / 8
                ? formatted("st.global.u64 [%d0+{}], %d1;", kAddress)
                : formatted("st.global.u32 [%d0+{}], {};", byte, words.at(byte / 4));
  }
  return code + "bar.sync 0;";
}

/// The floats 0 and 256, filtered and wrapped.
std::string describeTwoTexels() {
  TextureDescriptor texture{.format = {ChannelKind::Float, 4, 1},
                            .normalizedCoordinates = true,
                            .filter = FilterMode::Linear};
  texture.levels[0] = {.rowPitch = 8, .slicePitch = 8, .width = 2};
  return describe(texture, "sub.u64 %d1, %d0, 8; st.global.v2.f32 [%d1], {0.0, 256.0};");
}

/// The first 224 texels of the input.
std::string describeInput(uint32_t channelBytes, uint32_t channels) {
  TextureDescriptor texture{.format = {ChannelKind::Unsigned, channelBytes, channels},
                            .linearMemory = true};
  texture.levels[0] = {.width = 224};
  return describe(texture, "mov.u64 %d1, %in;");
}

/// The first channels of the texels before and after the thread's own, as a difference.
const std::string kFetchNeighbours = R"(
  sub.u32 %r1, %thread, 1; tex.1d.v4.u32.s32 {%r2, %r4, %r5, %r6}, [%d0, {%r1}];
  add.u32 %r1, %thread, 1; tex.1d.v4.u32.s32 {%r3, %r4, %r5, %r6}, [%d0, {%r1}];
  sub.u32 %r0, %r3, %r2;)";

template <uint32_t kChannelBytes, uint32_t kChannels>
uint32_t differenceOfNeighbours(uint32_t thread, uint32_t /*global*/) {
  const auto texel = [](uint32_t index) {
    return index < 224 ? inputBytes(index * kChannelBytes * kChannels, kChannelBytes) : 0;
  };
  return texel(thread + 1) - texel(thread - 1);
}

}  // namespace

// A GPU stops at a misaligned access. We do not, so it must touch the bytes that it names.
std::vector<AssumptionCase> memoryCases() {
  return {
      {"PointerThatWalksOffTheStartOfALocalArray",
       {"promote-locals", "interleave-locals"},
       kFillArray + R"(
          and.b32 %r1, %thread, 15; mad.wide.u32 %d1, %r1, 4, %d0; mov.u32 %r0, 0; mov.u32 %r3, 0;
          walk: ld.local.u32 %r2, [%d1]; add.u32 %r0, %r0, %r2; sub.u64 %d1, %d1, 4;
          add.u32 %r3, %r3, 1; setp.lt.u32 %p1, %r3, 17; setp.ge.and.u64 %p0, %d1, %d0, %p1;
          @%p0 bra walk;)",
       [](uint32_t thread, uint32_t global) {
         const uint32_t last = thread % 16;
         return (last + 1) * inputWord(global) + last * (last + 1) / 2;
       }},
      {"CopiesThatLoseALaneOrSwapTheirFields",
       {"copies"},
       R"(mul.lo.u32 %r1, %thread, %number; mad.wide.u32 %d0, %r1, 4, %in; mov.u32 %r2, tile;
          mad.lo.u32 %r2, %thread, 32, %r2; st.shared.u32 [%r2+12], 7;
          setp.ne.u32 %p0, %thread, 37; @%p0 cp.async.cg.shared.global [%r2], [%d0], 16;
          cp.async.wait_all; ld.global.v4.u32 {%r3, %r4, %r5, %r6}, [%d0+16];
          st.shared.v4.u32 [%r2+16], {%r4, %r3, %r5, %r6}; bar.sync 0;
          ld.shared.u32 %r0, [%r2+12]; ld.shared.u32 %r7, [%r2+16]; add.u32 %r0, %r0, %r7;)",
       [](uint32_t thread, uint32_t) {
         const uint32_t first = thread * kCaseNumber;
         return (thread == 37 ? 7 : inputWord(first + 3)) + inputWord(first + 5);
       },
       {128}},
      {"CopyWhoseSourceChangesBeforeItsStore",
       {"copies"},
       R"(mul.lo.u32 %r1, %thread, %number; mad.wide.u32 %d0, %r1, 4, %in; mov.u32 %r2, tile;
          mad.wide.u32 %d0, %block, 16, %d0; mad.lo.u32 %r2, %thread, 16, %r2;
          ld.global.v4.u32 {%r3, %r4, %r5, %r6}, [%d0]; st.global.u32 [%d0+4], 0;
          st.shared.v4.u32 [%r2], {%r3, %r4, %r5, %r6}; bar.sync 0; ld.shared.u32 %r0, [%r2+4];)",
       [](uint32_t thread, uint32_t global) {
         return inputWord(thread * kCaseNumber + global / 128 * 4 + 1);
       },
       {128}},
      {"RunsThatBreakInOneLaneOrStartWithAnAbsentOne",
       {"runs"},
       R"(sub.u32 %r1, %number, 19; mul.lo.u32 %r1, %r1, %thread; sub.u32 %r1, %r1, 1;
          setp.eq.u32 %p0, %thread, 63; selp.u32 %r1, 5, %r1, %p0; mov.u32 %r0, 7;
          mad.wide.u32 %d0, %r1, 4, %in; setp.ne.u32 %p1, %thread, 0; @%p1 ld.global.u32 %r0, [%d0];
          div.u32 %r2, %thread, %number; div.u32 %r2, %r2, 4; mad.wide.u32 %d1, %r2, 2, %in;
          ld.global.u16 %r3, [%d1]; add.u32 %r0, %r0, %r3;
          sub.u32 %r4, %number, 18; mov.u32 %r5, tile; mad.lo.u32 %r5, %r4, %thread, %r5;
          st.shared.u16 [%r5], 1; setp.lt.u32 %p2, %thread, 100; @%p2 st.shared.u16 [%r5], %thread;
          bar.sync 0; ld.shared.u16 %r6, [%r5]; add.u32 %r0, %r0, %r6;)",
       [](uint32_t thread, uint32_t) {
         return (thread == 0 ? 7 : inputWord(thread == 63 ? 5 : thread - 1)) +
                inputBytes(thread / 80 * 2, 2) + (thread < 100 ? thread : 1);
       }},
      {"LoadsAtOneAddressThatAreRareOrLate",
       {"loop-over-blocks"},
       R"(mad.wide.u32 %d0, %thread, 4, %in; ld.global.u32 %r0, [%d0]; ld.global.u32 %r1, [%in+8];
          mov.u64 %d1, 0; setp.eq.u32 %p0, %block, %number; @%p0 ld.global.u32 %r1, [%d1];
          add.u32 %r0, %r0, %r1; st.global.u32 [%own], %block; bar.sync 0;
          xor.b64 %d2, %own, 4; ld.global.u32 %r2, [%d2]; bar.sync 0; add.u32 %r0, %r0, %r2;)",
       [](uint32_t thread, uint32_t global) {
         return inputWord(thread) + inputWord(2) + global / 32;
       },
       {32}},
      {"LoopThatEachWarpLeavesInItsOwnWay",
       {"specialize-launch", "unroll-warps"},
       R"(mov.u32 %r0, 0; mov.u32 %r1, %thread; mad.lo.u32 %r2, %number, 7, 3;
          setp.ge.u32 %p0, %thread, 70; @%p0 bra done;
          walk: mad.wide.u32 %d0, %r1, 4, %in; ld.global.u32 %r3, [%d0]; mad.lo.u32 %r0, %r0, 3, %r3;
          add.u32 %r1, %r1, %threads; setp.lt.u32 %p0, %r1, %r2; @%p0 bra walk;
          done: bar.sync 0;)",
       [](uint32_t thread, uint32_t) {
         const uint32_t first = thread < 70 ? inputWord(thread) : 0;
         return thread + 100 < 7 * kCaseNumber + 3 ? 3 * first + inputWord(thread + 100) : first;
       },
       {100}},
      {"CopiesWhoseNeighboursPartInSharedMemory",
       {"copies"},
       R"(mad.wide.u32 %d0, %thread, 16, %in; mov.u32 %r1, tile; xor.b32 %r2, %thread, 2;
          mad.lo.u32 %r2, %r2, 16, %r1; st.shared.u32 [%r2+4], 7;
          setp.ne.u32 %p0, %thread, 37; @%p0 cp.async.cg.shared.global [%r2], [%d0], 16;
          cp.async.wait_all; bar.sync 0; mad.lo.u32 %r2, %thread, 16, %r1; ld.shared.u32 %r0, [%r2+4];)",
       [](uint32_t thread, uint32_t) {
         return (thread ^ 2) == 37 ? 7 : inputWord(4 * (thread ^ 2) + 1);
       }},
      {"FetchesThatLeaveTheTextureInOneLane",
       {"plain-fetches"},
       describeInput(4, 1) + kFetchNeighbours,
       differenceOfNeighbours<4, 1>},
      {"FetchesThatUseHalfOfATexel",
       {"plain-fetches"},
       describeInput(4, 2) + kFetchNeighbours,
       differenceOfNeighbours<4, 2>},
      {"FetchesOfShortChannels",
       {"plain-fetches"},
       describeInput(2, 1) + kFetchNeighbours,
       differenceOfNeighbours<2, 1>},
      {"FetchOfPairsAtAFetchedIndex",
       {"plain-fetches"},
       describeInput(4, 2) + R"(
          tex.1d.v4.u32.s32 {%r1, %r2, %r4, %r5}, [%d0, {%thread}]; shr.u32 %r2, %r2, 25;
          tex.1d.v4.u32.s32 {%r1, %r3, %r4, %r5}, [%d0, {%r2}]; sub.u32 %r0, %r1, %r3;)",
       [](uint32_t thread, uint32_t) {
         const uint32_t index = thread < 224 ? inputWord(2 * thread + 1) >> 25 : 0;
         return inputWord(2 * index) - inputWord(2 * index + 1);
       }},
      {"PairsWhoseAbsentLanesPointAnywhere",
       {"scalar-gathers"},
       R"(shr.u32 %r1, %word, 21; setp.lt.u32 %p0, %r1, 700; selp.u32 %r1, %r1, %word, %p0;
          mad.wide.s32 %d0, %r1, 8, %in; mov.u32 %r2, 7; mov.u32 %r3, 0;
          @%p0 ld.global.v2.u32 {%r2, %r3}, [%d0]; mul.lo.u32 %r1, %r1, 24; cvt.s64.s32 %d1, %r1;
          add.u64 %d1, %d1, %in; mov.u64 %d2, 0; setp.lt.and.u32 %p1, %r1, 16000, %p0;
          @%p1 ld.global.u64 %d2, [%d1]; mov.b64 {%r4, %r5}, %d2;
          sub.u32 %r0, %r2, %r3; add.u32 %r0, %r0, %r5;)",
       [](uint32_t, uint32_t global) {
         const uint32_t index = inputWord(global) >> 21;
         return (index < 700 ? inputWord(2 * index) - inputWord(2 * index + 1) : 7) +
                (24 * index < 16000 ? inputWord(6 * index + 1) : 0);
       }},
      {"FilterThatWrapsRoundInSomeLanes",
       {"inline-filters"},
       describeTwoTexels() + R"(
          and.b32 %r1, %thread, 15; cvt.rn.f32.u32 %f0, %r1; mul.f32 %f0, %f0, 0.0625;
          tex.1d.v4.f32.f32 {%f0, %f1, %f2, %f3}, [%d0, {%f0}]; cvt.rni.u32.f32 %r0, %f0;)",
       [](uint32_t thread, uint32_t) {
         const uint32_t past = (thread + 12) % 16;  // the first texel's centre, in sixteenths
         return 32 * std::min(past, 16 - past);
       }},
      {"MisalignedWordOfALocalArray",
       {"interleave-locals"},
       kFillArray +
           "and.b32 %r1, %thread, 31; mad.wide.u32 %d1, %r1, 1, %d0; ld.local.u32 %r0, [%d1];",
       [](uint32_t thread, uint32_t global) {
         const uint32_t low = inputWord(global) + thread % 32 / 4;
         return static_cast<uint32_t>((uint64_t{low + 1} << 32 | low) >> thread % 4 * 8);
       }},
      {"MisalignedHalvesAtScatteredAddresses",
       {"narrow-indices"},
       "shr.u32 %r1, %word, 22; mad.wide.u32 %d0, %r1, 1, %in; ld.global.u16 %r0, [%d0];",
       [](uint32_t, uint32_t global) { return inputBytes(inputWord(global) >> 22, 2); }},
      {"IndicesThatDoNotFitASignedWord",
       {"narrow-indices"},
       R"(shr.u32 %r1, %word, 22; add.u32 %r2, %r1, 0x7ffffe00; sub.u64 %d0, %in, 0x1fffff800;
          mad.wide.u32 %d0, %r2, 4, %d0; ld.global.u32 %r0, [%d0];)",
       [](uint32_t, uint32_t global) { return inputWord(inputWord(global) >> 22); }},
      {"IndexThatWrapsRoundInsideAWarp",
       {"strides", "windows", "sink-to-rare"},
       R"(sub.u32 %r1, %thread, %number; cvt.u64.u32 %d0, %r1; shr.u64 %d1, %d0, 31;
          cvt.u32.u64 %r2, %d1; setp.ne.u32 %p0, %r2, 0; mad.lo.u64 %d0, %d0, 4, %in;
          mov.u32 %r0, 7; @!%p0 ld.global.u32 %r0, [%d0];)",
       [](uint32_t thread, uint32_t) {
         return thread < kCaseNumber ? 7 : inputWord(thread - kCaseNumber);
       }},
      {"ClampAndRemainderThatActInsideAWarp",
       {"speculate-shapes", "strides", "windows", "sink-to-rare"},
       R"(add.u32 %r1, %number, 57; min.u32 %r2, %global, %r1; rem.u32 %r3, %global, %r1;
          mad.wide.u32 %d0, %r2, 4, %in; mad.wide.u32 %d1, %r3, 4, %in;
          ld.global.u32 %r2, [%d0]; ld.global.u32 %r3, [%d1]; mad.lo.u32 %r0, %r2, 3, %r3;)",
       [](uint32_t, uint32_t global) {
         return 3 * inputWord(std::min(global, 77U)) + inputWord(global % 77);
       }},
      {"DivisorThatIsZeroInTheLaneThatTheGuessComesFrom",
       {"speculate-shapes", "strides", "windows", "simplify"},
       R"(mov.u32 %r0, 0; add.u32 %r1, %lane, 19; div.u32 %r1, %r1, %number;
          setp.eq.u32 %p0, %r1, 0; @%p0 bra end;
          div.u32 %r2, 100, %r1; add.u32 %r2, %r2, %thread;
          mad.wide.u32 %d0, %r2, 4, %in; ld.global.u32 %r0, [%d0]; end:)",
       [](uint32_t thread, uint32_t) {
         return thread % 32 == 0 ? 0 : inputWord(thread + 100 / ((thread % 32 + 19) / kCaseNumber));
       }},
      {"LaterBlocksWouldReadUnmappedMemory",
       {"prefetch", "strides"},
       R"(shr.u32 %r1, %block, 1; cvt.u64.u32 %d0, %r1; shl.b64 %d0, %d0, 46; add.u64 %d0, %d0, %in;
          mad.wide.u32 %d0, %thread, 4, %d0; ld.global.u32 %r0, [%d0];)",
       [](uint32_t thread, uint32_t) { return inputWord(thread); }},
      {"GapsOfAStoreBelongToOtherWarps",
       {"windows", "strides", "plain-accesses", "mask-words"},
       R"(mov.u32 %r1, tile; mad.lo.u32 %r2, %thread, 4, %r1; st.shared.u32 [%r2], 0; bar.sync 0;
          mad.lo.u32 %r3, %lane, 32, %r1; shr.u32 %r4, %thread, 5; mad.lo.u32 %r3, %r4, 4, %r3;
          and.b32 %r5, %lane, 5; setp.ne.u32 %p0, %r5, 0; @%p0 st.shared.u8 [%r3+1], %thread;
          bar.sync 0; ld.shared.u32 %r0, [%r2];)",
       [](uint32_t thread, uint32_t) {
         return (thread / 8 & 5) != 0 ? (thread % 8 * 32 + thread / 8) << 8 : 0;
       }},
      {"MisalignedStructsThatSomeLanesShare",
       {"chunks", "windows", "strides", "merge-accesses"},
       R"(mov.u32 %r0, 0; setp.ge.u32 %p0, %lane, %number; @%p0 bra end;
          shr.u32 %r1, %thread, 2; mad.wide.u32 %d0, %r1, 7, %in;
          ld.global.u16 %r1, [%d0+1]; ld.global.u16 %r2, [%d0+3]; mad.lo.u32 %r0, %r2, 65536, %r1;
          end:)",
       [](uint32_t thread, uint32_t) {
         return thread % 32 < kCaseNumber ? inputBytes(thread / 4 * 7 + 1, 4) : 0;
       }},
      {"StoreBetweenTwoFieldsThroughAnotherPointer",
       {"merge-accesses", "windows", "strides"},
       R"(mov.u32 %r1, tile; mad.lo.u32 %r1, %thread, 8, %r1; st.shared.v2.u32 [%r1], {1, 2};
          add.u32 %r2, %r1, %number; bar.sync 0;
          ld.shared.u32 %r3, [%r1]; st.shared.u32 [%r2+-16], %word; ld.shared.u32 %r4, [%r1+4];
          add.u32 %r0, %r3, %r4;)",
       [](uint32_t, uint32_t global) { return inputWord(global) + 1; }},
      {"MisalignedStoresThatOverlap",
       {"merge-accesses", "windows", "strides"},
       "st.global.u16 [%own+1], %word; st.global.u16 [%own], 0x1234; ld.volatile.global.u32 %r0, "
       "[%own];",
       [](uint32_t, uint32_t global) { return (inputWord(global) & 0xff00) << 8 | 0x1234; }},
      {"FieldsStoredOnEitherSideOfABailout",
       {"merge-accesses", "windows", "strides"},
       R"(and.b32 %r1, %thread, 1; setp.eq.u32 %p0, %r1, 1; @%p0 bra odd;
          st.global.u16 [%own], 5; shfl.sync.bfly.b32 %r1, %lane, 1, 31, 0xffffffff;
          st.global.u16 [%own+2], %r1; bra end;
          odd: st.global.u16 [%own], 6; shfl.sync.bfly.b32 %r1, %lane, 1, 31, 0xffffffff;
          st.global.u16 [%own+2], %r1;
          end: ld.volatile.global.u32 %r0, [%own];)",
       [](uint32_t thread, uint32_t) { return (thread % 32 ^ 1) << 16 | (5 + thread % 2); }},
  };
}

}  // namespace anywarp::test
