#include <algorithm>

#include "instructions/forms.h"

namespace anywarp::test {
namespace {

using In = const Operands&;
using Rule = Wide (*)(Wide, Wide);

const std::vector<std::pair<std::string, Rule>> kRules = {
    {"vadd", [](Wide x, Wide y) { return x + y; }},
    {"vsub", [](Wide x, Wide y) { return x - y; }},
    {"vabsdiff", [](Wide x, Wide y) { return std::max(x - y, y - x); }},
    {"vmin", [](Wide x, Wide y) { return std::min(x, y); }},
    {"vmax", [](Wide x, Wide y) { return std::max(x, y); }}};

uint64_t merged(uint64_t into, Wide value, unsigned first, unsigned width) {
  return into ^ ((fieldOf(into, first, width) ^ fieldOf(value, 0, width)) << first);
}

TEST(Video, Scalar) {
  Forms forms;
  for (const auto& [name, rule] : kRules) {
    forms.add(name + ".u32.s32.u32.sat", {32, 32, 32},
              [=](In in) { return kU32.clamp(rule(kS32(in.a), kU32(in.b))); });
    forms.add(name + ".s32.u32.s32.max x32, a32.h1, b32.b2, c32;", 32,
              [=](In in) { return std::max(rule(kU16(in.a >> 16), kS8(in.b >> 16)), kS32(in.c)); });
    forms.add(name + ".s32.s32.s32.sat x32.b1, a32.b0, b32.h0, c32;", 32,
              [=](In in) { return merged(in.c, kS8.clamp(rule(kS8(in.a), kS16(in.b))), 8, 8); });
  }
  forms.add("vshl.u32.u32.u32.clamp.add", {32, 32, 32, 32},
            [](In in) { return (kU32(in.a) << std::min<Wide>(kU32(in.b), 32)) + in.c; });
  forms.add("vshr.s32.s32.u32.wrap x32, a32, b32.b1;", 32,
            [](In in) { return kS32(in.a) >> (in.b >> 8 & 31); });
  forms.add("vset.s32.u32.lt.add", {32, 32, 32, 32},
            [](In in) { return (kS32(in.a) < kU32(in.b) ? 1 : 0) + in.c; });
  forms.check(integerInputs());
}

TEST(Video, MultiplyAdd) {
  Forms forms;
  forms.add("vmad.u32.u32.u32.sat.shr15", {32, 32, 32, 32},
            [](In in) { return kU32.clamp((kU32(in.a) * kU32(in.b) + kU32(in.c)) >> 15); });
  forms.add("vmad.s32.s32.u32.po.shr7 x32, a32.h0, b32, c32;", 32,
            [](In in) { return (kS16(in.a) * kU32(in.b) + kS32(in.c) + 1) >> 7; });
  forms.add("vmad.s32.u32.u32.sat x32, -a32, b32, c32;", 32,
            [](In in) { return kS32.clamp(kS32(in.c) - kU32(in.a) * kU32(in.b)); });
  forms.add("vmad.s32.s32.s32.sat x32, a32, b32, -c32;", 32,
            [](In in) { return kS32.clamp(kS32(in.a) * kS32(in.b) - kS32(in.c)); });
  forms.check(integerInputs());
}

TEST(Video, Simd) {
  Forms forms;
  auto rules = kRules;
  rules.emplace_back("vavrg", [](Wide x, Wide y) { return (x + y + (x + y >= 0 ? 1 : -1)) / 2; });
  for (const auto& [name, rule] : rules) {
    forms.add(name + "4.u32.s32.u32.sat", {32, 32, 32, 32}, [=](In in) {
      uint64_t result = 0;
      for (unsigned first = 0; first < 32; first += 8) {
        result = merged(result, kU8.clamp(rule(kS8(in.a >> first), kU8(in.b >> first))), first, 8);
      }
      return result;
    });
    forms.add(name + "4.s32.s32.s32.add x32.b31, a32.b7000, b32.b1234, c32;", 32, [=](In in) {
      return in.c + rule(kS8(in.b >> 24), kS8(in.a >> 8)) + rule(kS8(in.a), kS8(in.a >> 24));
    });
    forms.add(name + "2.s32.s32.u32.sat x32.h1, a32.h03, b32, c32;", 32, [=](In in) {
      return merged(in.c, kS16.clamp(rule(kS16(in.a), kU16(in.b >> 16))), 16, 16);
    });
  }
  forms.add("vset2.s32.u32.ge", {32, 32, 32, 32}, [](In in) {
    return (kS16(in.a) >= kU16(in.b) ? 1 : 0) |
           (kS16(in.a >> 16) >= kU16(in.b >> 16) ? 0x10000 : 0);
  });
  forms.add("vset4.u32.u32.ne.add x32.b20, a32, b32, c32;", 32, [](In in) {
    return in.c + (kU8(in.a) != kU8(in.b) ? 1 : 0) + (kU8(in.a >> 16) != kU8(in.b >> 16) ? 1 : 0);
  });
  forms.check(integerInputs());
}

}  // namespace
}  // namespace anywarp::test
