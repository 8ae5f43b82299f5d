#include <cmath>

#include "instructions/forms.h"

namespace anywarp::test {
namespace {

using In = const Operands&;

template <typename T>
bool holds(std::string_view relation, T x, T y) {
  if (relation == "eq" || relation == "ne") {
    return relation == "eq" ? x == y : x < y || x > y;
  }
  const bool less = relation[0] == 'l';
  const bool orEqual = relation[1] == 'e' || relation[1] == 's';
  return (less ? x < y : x > y) || (orEqual && x == y);
}

bool holdsForFloats(std::string_view relation, double x, double y) {
  if (relation == "num" || relation == "nan") {
    return std::isunordered(x, y) == (relation == "nan");
  }
  return (relation.size() == 3 && std::isunordered(x, y)) || holds(relation.substr(0, 2), x, y);
}

TEST(Comparison, Integers) {
  Forms forms;
  for (const IntegerType t : {kU16, kS16, kU32, kS32, kU64, kS64}) {
    std::vector<const char*> relations = {"eq", "ne", "lt", "le", "gt",
                                          "ge", "lo", "ls", "hi", "hs"};
    relations.resize(t.isSigned ? 6 : 10);
    for (const char* relation : relations) {
      forms.add(formatted("setp.{}.{}", relation, t.name), {1, t.width, t.width},
                [=](In in) { return holds(relation, t(in.a), t(in.b)); });
    }
  }
  forms.check(integerInputs());
}

TEST(Comparison, CombinationsAndSelection) {
  Forms forms;
  const auto less = [](In in) { return kS32(in.a) < kS32(in.b); };
  forms.add("setp.lt.and.s32 px, a32, b32, !pc;", 1,
            [=](In in) { return less(in) && in.c % 2 == 0; });
  forms.add("setp.lt.or.s32 pt|px, a32, b32, pc;", 1,
            [=](In in) { return !less(in) || in.c % 2 == 1; });
  forms.add("setp.lt.xor.s32 px|_, a32, b32, pc;", 1,
            [=](In in) { return less(in) != (in.c % 2 == 1); });
  forms.add("set.lt.u32.s32", {32, 32, 32}, [=](In in) { return less(in) ? -1 : 0; });
  forms.add("set.lt.and.f32.s32", {32, 32, 32, 1},
            [=](In in) { return less(in) && in.c % 2 == 1 ? 0x3F800000 : 0; });
  forms.add("set.lt.bf16.s32", {16, 32, 32}, [=](In in) { return less(in) ? 0x3F80 : 0; });
  forms.add("selp.b64", {64, 64, 64, 1}, [](In in) { return in.c % 2 == 1 ? in.a : in.b; });
  forms.add("slct.u16.s32", {16, 16, 16, 32}, [](In in) { return kS32(in.c) >= 0 ? in.a : in.b; });
  forms.add("slct.b64.f32", {64, 64, 64, 32},
            [](In in) { return kF32.decode(in.c) >= 0 ? in.a : in.b; });
  forms.add("slct.ftz.b32.f32", {32, 32, 32, 32},
            [](In in) { return kF32.flush(kF32.decode(in.c)) >= 0 ? in.a : in.b; });
  forms.add("mov.b32 x32, a32; @!pc add.s32 x32, x32, b32;", 32,
            [](In in) { return in.c % 2 == 0 ? in.a + in.b : in.a; });
  forms.add("mov.pred px, pa; @px setp.lt.s32 px|pt, a32, b32;", 1,
            [=](In in) { return in.a % 2 == 1 && less(in); });
  forms.check(integerInputs());
}

TEST(Comparison, Floats) {
  for (const Format format : {kF16, kBf16, kF32, kF64}) {
    Forms forms;
    const unsigned w = format.width();
    const auto test = [=](const char* relation, In in) {
      return holdsForFloats(relation, format.decode(in.a), format.decode(in.b));
    };
    for (const char* relation : {"eq", "ne", "lt", "le", "gt", "ge", "equ", "neu", "ltu", "leu",
                                 "gtu", "geu", "num", "nan"}) {
      forms.add(formatted("setp.{}.{}", relation, format.name), {1, w, w},
                [=](In in) { return test(relation, in); });
    }
    if (w == 32 || format.exponentBits == kF16.exponentBits) {
      forms.add(formatted("setp.lt.ftz.{}", format.name), {1, w, w}, [=](In in) {
        return format.flush(format.decode(in.a)) < format.flush(format.decode(in.b));
      });
    }
    if (w == 16) {
      forms.add(formatted("setp.gtu.{}x2 pt|px, a32, b32;", format.name), 1,
                [=](In in) { return test("gtu", in.element(1, 16)); });
      forms.add(formatted("set.le.u32.{}x2", format.name), {32, 32, 32}, [=](In in) {
        return (test("le", in) ? 0xFFFF : 0) | (test("le", in.element(1, 16)) ? 0xFFFF0000 : 0);
      });
      forms.addFloat(formatted("set.ne.{0}x2.{0}x2 x32, a32, b32;", format.name), format, 2,
                     [=](In in) { return test("ne", in); });
    }
    forms.check(floatInputs(format));
  }
}

}  // namespace
}  // namespace anywarp::test
