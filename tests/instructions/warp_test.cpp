#include <algorithm>
#include <bit>
#include <cmath>

#include "instructions/forms.h"

namespace anywarp::test {
namespace {

using In = const Operands&;

/// For an oracle that looks at other lanes: `in` is an element of integerInputs().
unsigned laneOf(In in) { return (&in - integerInputs().data()) % 32; }
In inLane(In in, unsigned lane) { return *(&in - laneOf(in) + lane); }

/// The lanes of the warp whose operands pass `test`.
template <typename Test>
uint32_t lanesWhere(In in, Test test) {
  uint32_t mask = 0;
  for (unsigned lane = 0; lane < 32; ++lane) {
    mask |= (test(inLane(in, lane)) ? 1U : 0U) << lane;
  }
  return mask;
}

/// The lane that a shuffle reads, or -1 if that is out of range.
int sourceOf(std::string_view mode, int lane, uint32_t b, uint32_t c) {
  const int offset = b % 32;
  const int segment = (c >> 8) % 32;
  const int last = (lane & segment) | (c % 32 & ~segment);
  if (mode == "up") {
    return lane - offset >= last ? lane - offset : -1;
  }
  int source = (lane & segment) | (offset & ~segment);
  if (mode != "idx") {
    source = mode == "down" ? lane + offset : lane ^ offset;
  }
  return source <= last ? source : -1;
}

TEST(Warp, ShufflesObeySegmentAndClamp) {
  Forms forms;
  for (const char* mode : {"up", "down", "bfly", "idx"}) {
    const auto add = [&](const std::string& operands, auto bOf, auto cOf) {
      forms.add(formatted("shfl.sync.{}.b32 x32|px, d32, {}, -1; selp.u32 t32, 1, 0, px; mov.b64 "
                          "x64, {{x32, t32}};",
                          mode, operands),
                64, [=](In in) {
                  const int source = sourceOf(mode, laneOf(in), bOf(in), cOf(in));
                  return source < 0 ? kU32(in.d) : kU32(inLane(in, source).d) | Wide{1} << 32;
                });
    };
    add("b32, c32", [](In in) { return in.b; }, [](In in) { return in.c; });
    for (const uint32_t c : {0, 31, 0x1800, 0x181F, 0x1005}) {
      add(formatted("35, {}", c), [](In) { return 35; }, [=](In) { return c; });
    }
  }
  forms.check(integerInputs());
}

TEST(Warp, VotesAndMatches) {
  Forms forms;
  const auto odd = [](In in) { return lanesWhere(in, [](In other) { return other.a % 2 == 1; }); };
  const auto equal = [](In in, IntegerType t) {
    return lanesWhere(in, [&](In other) { return t(other.a) == t(in.a); });
  };
  forms.add("vote.sync.ballot.b32 x32, !pa, -1;", 32, [=](In in) { return ~odd(in); });
  forms.add("vote.sync.all.pred px, pa, -1;", 1, [=](In in) { return odd(in) == ~0U; });
  forms.add("vote.sync.any.pred px, pa, -1;", 1, [=](In in) { return odd(in) != 0; });
  forms.add("vote.sync.uni.pred px, pa, -1;", 1,
            [=](In in) { return odd(in) == 0 || odd(in) == ~0U; });
  forms.add("match.any.sync.b32 x32, a32, -1;", 32, [=](In in) { return equal(in, kU32); });
  forms.add("match.any.sync.b64 x32, a64, -1;", 32, [=](In in) { return equal(in, kU64); });
  forms.add("match.all.sync.b64 x32|pt, a64, -1; @pt xor.b32 x32, x32, 1;", 32,
            [=](In in) { return equal(in, kU64) == ~0U ? ~1U : 0; });
  // Only the lanes with an odd `a` take part.
  const std::string members = "vote.sync.ballot.b32 t32, pa, -1; mov.b32 x32, 99;";
  forms.add(members + "@pa vote.sync.ballot.b32 x32, pb, t32;", 32, [=](In in) {
    return in.a % 2 == 0 ? 99 : odd(in) & lanesWhere(in, [](In other) { return other.b % 2 == 1; });
  });
  forms.add(members + "mov.pred pt, 0; @pa elect.sync x32|pt, t32; @pt add.u32 x32, x32, 100;", 32,
            [=](In in) {
              const unsigned leader = std::countr_zero(odd(in));
              return in.a % 2 == 0 ? 99 : leader + (leader == laneOf(in) ? 100 : 0);
            });
  forms.check(integerInputs());
}

template <typename Read, typename Combine>
auto fold(In in, Read read, Combine combine) {
  auto total = read(inLane(in, 0).c);
  for (unsigned lane = 1; lane < 32; ++lane) {
    total = combine(total, read(inLane(in, lane).c));
  }
  return total;
}

TEST(Warp, Reductions) {
  Forms forms;
  const auto add = [&](std::string_view operation, IntegerType t, auto combine) {
    forms.add(formatted("redux.sync.{} x32, c32, -1;", operation), 32,
              [=](In in) { return fold(in, t, combine); });
  };
  for (const IntegerType t : {kU32, kS32}) {
    add(formatted("add.{}", t.name), t, std::plus());
    add(formatted("min.{}", t.name), t, std::ranges::min);
    add(formatted("max.{}", t.name), t, std::ranges::max);
  }
  add("and.b32", kU32, std::bit_and());
  add("or.b32", kU32, std::bit_or());
  add("xor.b32", kU32, std::bit_xor());
  const auto size = [](uint64_t bits) { return std::fabs(kF32.decode(bits)); };
  forms.addJudged("redux.sync.max.abs.f32 x32, c32, -1;", [=](In in, uint64_t bits) {
    return judgeFloat(fold(in, size, [](double x, double y) { return std::fmax(x, y); }),
                      kF32.decode(bits));
  });
  forms.addJudged("redux.sync.min.abs.NaN.f32 x32, c32, -1;", [=](In in, uint64_t bits) {
    return judgeFloat(
        fold(in, size, [](double x, double y) { return std::isnan(x) || x < y ? x : y; }),
        kF32.decode(bits));
  });
  forms.check(integerInputs(), "sm_100a");
}

TEST(Warp, LanesFollowTheLinearIndexInAnyBlock) {
  const CheckedModule module(kernelAround(R"(
    activemask.b32 r3; shfl.sync.idx.b32 r0, tid, 1, 31, r3;
    mov.u32 r1, %laneid; mov.u32 r2, %warpid; st.global.v4.b32 [own], {r0, r1, r2, r3};
    mov.u32 r0, %lanemask_lt; mov.u32 r1, %lanemask_le; mov.u32 r2, %lanemask_gt; mov.u32 r3, %lanemask_ge;
    st.global.v4.b32 [own+16], {r0, r1, r2, r3};)",
                                          8));
  for (const harness::Size block :
       {harness::Size{7, 5, 2}, harness::Size{16, 5}, harness::Size{96}}) {
    const uint32_t threads = block.x * block.y * block.z;
    std::vector<uint32_t> expected;
    for (uint32_t i = 0; i < threads; ++i) {
      const uint32_t present = fieldOf(~0U, 0, std::min(32U, threads - i / 32 * 32));
      const uint32_t lower = (1U << i % 32) - 1;
      expected.insert(expected.end(), {i / 32 * 32 + 1, i % 32, i / 32, present, lower,
                                       2 * lower + 1, ~(2 * lower + 1), ~lower});
    }
    EXPECT_EQ(runBlock(module, block, 8), expected);
  }
}

TEST(Warp, ExitedLanesDoNotCount) {
  const CheckedModule module(kernelAround(R"(
    setp.ge.u32 p0, tid, 5; @p0 exit;
    vote.sync.all.pred p1, !p0, -1; selp.u32 r0, 100, 0, p1;
    redux.sync.add.u32 r1, tid, -1; match.all.sync.b32 r2, 0, -1;
    add.u32 r0, r0, r1; mad.lo.u32 r0, r2, 1000, r0; st.global.b32 [own], r0;)"));
  EXPECT_EQ(runBlock(module, {32}), tabulate(32, [](uint32_t i) { return i < 5 ? 31110 : 0; }));
}

}  // namespace
}  // namespace anywarp::test
