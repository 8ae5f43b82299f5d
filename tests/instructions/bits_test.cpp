#include <algorithm>

#include "instructions/forms.h"

namespace anywarp::test {
namespace {

// The oracles work bit by bit, as the ISA's descriptions do.
using In = const Operands&;

uint64_t bit(uint64_t value, uint64_t position) {
  return position < 64 ? value >> position & 1 : 0;
}

template <typename Function>
uint64_t fromBits(unsigned width, Function bitAt) {
  uint64_t value = 0;
  for (unsigned i = 0; i < width; ++i) {
    value |= static_cast<uint64_t>(bitAt(i)) << i;
  }
  return value;
}

uint64_t count(uint64_t operand) { return static_cast<uint32_t>(operand); }

TEST(Bits, Logic) {
  Forms forms;
  for (const unsigned w : {1, 16, 32, 64}) {
    const std::string type = w == 1 ? "pred" : formatted("b{}", w);
    forms.add("and." + type, {w, w, w}, [](In in) { return in.a & in.b; });
    forms.add("or." + type, {w, w, w}, [](In in) { return in.a | in.b; });
    forms.add("xor." + type, {w, w, w}, [](In in) { return in.a ^ in.b; });
    forms.add("not." + type, {w, w}, [](In in) { return ~in.a; });
    if (w > 1) {
      forms.add("cnot." + type, {w, w}, [=](In in) { return fieldOf(in.a, 0, w) == 0; });
    }
  }
  forms.add("lop3.or.b32 _|px, a32, b32, c32, 0x80, pd;", 1,
            [](In in) { return count(in.a & in.b & in.c) != 0 || in.d % 2 == 1; });
  forms.check(integerInputs());
}

TEST(Bits, EveryTruthTable) {
  // With the ISA's three constants as operands, the result is the table itself.
  std::string body = "ld.global.v4.b32 {r1, r2, r3, r4}, [in];";
  for (unsigned table = 0; table < 256; ++table) {
    body +=
        formatted("lop3.b32 r0, r1, r2, r3, {}; st.global.b32 [out+{}], r0;\n", table, 4 * table);
  }
  EXPECT_EQ(runBlock(CheckedModule(kernelAround(body)), {1}, 256,
                     {0xF0F0F0F0, 0xCCCCCCCC, 0xAAAAAAAA, 0}),
            tabulate(256, [](uint32_t table) { return table * 0x01010101; }));
}

TEST(Bits, ShiftsClampTheirCounts) {
  Forms forms;
  for (const IntegerType t : {kU16, kS16, kU32, kS32, kU64, kS64}) {
    const unsigned w = t.width;
    forms.add(formatted("shr.{}", t.name), {w, w, 32},
              [=](In in) { return t(in.a) >> std::min<uint64_t>(count(in.b), w); });
    forms.add(formatted("shr.{0} x{1}, a{1}, {1};", t.name, w), w,
              [=](In in) { return t(in.a) >> w; });
    if (!t.isSigned) {
      forms.add(formatted("shl.b{}", w), {w, w, 32},
                [=](In in) { return count(in.b) < w ? in.a << count(in.b) : 0; });
    }
  }
  for (const bool wraps : {false, true}) {
    const auto amount = [=](In in) {
      return wraps ? in.c % 32 : std::min<uint64_t>(count(in.c), 32);
    };
    const char* mode = wraps ? "wrap" : "clamp";
    forms.add(formatted("shf.l.{}.b32", mode), {32, 32, 32, 32},
              [=](In in) { return (in.b << 32 | count(in.a)) << amount(in) >> 32; });
    forms.add(formatted("shf.r.{}.b32", mode), {32, 32, 32, 32},
              [=](In in) { return (in.b << 32 | count(in.a)) >> amount(in); });
  }
  forms.check(integerInputs());
}

int highestBit(uint64_t value, unsigned width) {
  int position = static_cast<int>(width) - 1;
  while (position >= 0 && bit(value, position) == 0) {
    --position;
  }
  return position;
}

int nthSetBit(uint32_t mask, int base, int64_t offset) {
  if (offset == 0) {
    return bit(mask, base) != 0 ? base : -1;
  }
  int64_t left = std::abs(offset);
  for (int position = base; position >= 0 && position < 32; position += offset > 0 ? 1 : -1) {
    left -= static_cast<int64_t>(bit(mask, position));
    if (left == 0) {
      return position;
    }
  }
  return -1;
}

TEST(Bits, CountsAndSearches) {
  Forms forms;
  for (const IntegerType t : {kU32, kS32, kU64, kS64}) {
    const unsigned w = t.width;
    const auto found = [=](In in) { return highestBit(t(in.a) < 0 ? ~in.a : in.a, w); };
    const auto fromTop = [=](In in) { return static_cast<int>(w) - 1 - found(in); };
    forms.add(formatted("bfind.{}", t.name), {32, w}, found);
    forms.add(formatted("bfind.shiftamt.{}", t.name), {32, w},
              [=](In in) { return found(in) < 0 ? -1 : fromTop(in); });
    if (!t.isSigned) {
      forms.add(formatted("clz.b{}", w), {32, w}, fromTop);
      forms.add(formatted("popc.b{}", w), {32, w},
                [=](In in) { return __builtin_popcountll(t(in.a)); });
      forms.add(formatted("brev.b{}", w), {w, w}, [=](In in) {
        return fromBits(w, [&](unsigned i) { return bit(in.a, w - 1 - i); });
      });
    }
  }
  forms.add("and.b32 t32, b32, 31; fns.b32 x32, a32, t32, c32;", 32,
            [](In in) { return nthSetBit(in.a, in.b % 32, kS32(in.c)); });
  forms.check(integerInputs());
}

uint64_t extract(IntegerType t, uint64_t value, uint64_t position, uint64_t length) {
  const uint64_t top = t.width - 1;
  const uint64_t sign =
      t.isSigned && length > 0 ? bit(value, std::min(position + length - 1, top)) : 0;
  return fromBits(t.width, [&](unsigned i) {
    return i < length && position + i <= top ? bit(value, position + i) : sign;
  });
}

TEST(Bits, FieldsMayLieOutOfRange) {
  Forms forms;
  for (const IntegerType t : {kU32, kS32, kU64, kS64}) {
    const unsigned w = t.width;
    forms.add(formatted("bfe.{}", t.name), {w, w, 32, 32},
              [=](In in) { return extract(t, in.a, in.b % 256, in.c % 256); });
    forms.add(formatted("bfe.{0} x{1}, a{1}, 28, 8;", t.name, w), w,
              [=](In in) { return extract(t, in.a, 28, 8); });
  }
  for (const unsigned w : {32, 64}) {
    forms.add(formatted("bfi.b{}", w), {w, w, w, 32, 32}, [=](In in) {
      const uint64_t position = in.c % 256;
      return fromBits(w, [&](unsigned i) {
        return i >= position && i < position + in.d % 256 ? bit(in.a, i - position) : bit(in.b, i);
      });
    });
  }
  for (const bool wraps : {false, true}) {
    const auto amount = [=](uint64_t operand) { return wraps ? operand % 32 : count(operand); };
    const char* mode = wraps ? "wrap" : "clamp";
    forms.add(formatted("bmsk.{}.b32", mode), {32, 32, 32}, [=](In in) {
      return fromBits(
          32, [&](unsigned i) { return i >= amount(in.a) && i < amount(in.a) + amount(in.b); });
    });
    for (const IntegerType t : {kU32, kS32}) {
      forms.add(formatted("szext.{}.{}", mode, t.name), {32, 32, 32},
                [=](In in) { return extract(t, in.a, 0, amount(in.b)); });
    }
  }
  forms.check(integerInputs());
}

template <typename Selector>
uint64_t permute(In in, Selector selectorOf) {
  return fromBits(32, [&](unsigned i) {
    const uint64_t selector = selectorOf(i / 8);
    return bit(in.b << 32 | count(in.a), selector % 8 * 8 + (selector >= 8 ? 7 : i % 8));
  });
}

TEST(Bits, PermutesBytesInEveryMode) {
  Forms forms;
  forms.add("prmt.b32", {32, 32, 32, 32},
            [](In in) { return permute(in, [&](unsigned i) { return in.c >> (4 * i) & 15; }); });
  forms.add("prmt.b32 x32, a32, b32, 0x9F40;", 32,
            [](In in) { return permute(in, [](unsigned i) { return 0x9F40 >> (4 * i) & 15; }); });
  forms.add("prmt.b32 x32, a32, b32, 0x3651;", 32,
            [](In in) { return permute(in, [](unsigned i) { return 0x3651 >> (4 * i) & 15; }); });
  using Rule = unsigned (*)(unsigned i, unsigned c);
  const std::vector<std::pair<const char*, Rule>> modes = {
      {"f4e", [](unsigned i, unsigned c) { return i + c; }},
      {"b4e", [](unsigned i, unsigned c) { return (c - i) % 8; }},
      {"rc8", [](unsigned, unsigned c) { return c; }},
      {"ecl", [](unsigned i, unsigned c) { return std::max(i, c); }},
      {"ecr", [](unsigned i, unsigned c) { return std::min(i, c); }},
      {"rc16", [](unsigned i, unsigned c) { return c % 2 * 2 + i % 2; }}};
  for (const auto& [name, rule] : modes) {
    forms.add(formatted("prmt.b32.{}", name), {32, 32, 32, 32},
              [=](In in) { return permute(in, [&](unsigned i) { return rule(i, in.c % 4); }); });
  }
  forms.check(integerInputs());
}

}  // namespace
}  // namespace anywarp::test
