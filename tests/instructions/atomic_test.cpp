#include <algorithm>
#include <cmath>

#include "instructions/forms.h"

namespace anywarp::test {
namespace {

using In = const Operands&;
using testing::ElementsAre;

/// Puts `a` in the thread's own memory, applies `operation` with `b`, and reads the memory back.
/// An old value that is not `a` spoils the result.
std::string update(std::string_view operation, unsigned width, bool shared = false) {
  return formatted(
      "{{ .shared .align 8 .b8 slots[{3}]; {2} st.b{1} [t64], a{1}; atom.{0} x{1}, [t64], b{1}{4}; "
      "setp.eq.b{1} pt, x{1}, a{1}; ld.b{1} x{1}, [t64]; @!pt not.b{1} x{1}, x{1}; }}",
      operation, width,
      shared ? "cvta.shared.u64 t64, slots; mov.u32 t32, %tid.x; mad.wide.u32 t64, t32, 8, t64;"
             : "mov.b64 t64, in;",
      shared ? 1024 : 8, operation.starts_with("cas") ? formatted(", c{}", width) : "");
}

TEST(Atomic, IntegerOperations) {
  Forms forms;
  for (const bool shared : {false, true}) {
    const auto add = [&](const std::string& operation, unsigned width, auto oracle) {
      forms.add(update(operation, width, shared), width, oracle);
    };
    for (const IntegerType t : {kU32, kS32, kU64, kS64}) {
      add(formatted("min.{}", t.name), t.width, [=](In in) { return std::min(t(in.a), t(in.b)); });
      add(formatted("max.acq_rel.sys.{}", t.name), t.width,
          [=](In in) { return std::max(t(in.a), t(in.b)); });
    }
    for (const unsigned w : {32, 64}) {
      add(formatted("add.cta.u{}", w), w, [](In in) { return in.a + in.b; });
      add(formatted("and.acquire.b{}", w), w, [](In in) { return in.a & in.b; });
      add(formatted("or.release.gpu.b{}", w), w, [](In in) { return in.a | in.b; });
      add(formatted("xor.b{}", w), w, [](In in) { return in.a ^ in.b; });
      add(formatted("exch.b{}", w), w, [](In in) { return in.b; });
    }
    for (const IntegerType t : {kU16, kU32, kU64}) {
      add(formatted("cas.b{}", t.width), t.width,
          [=](In in) { return t(in.a) == t(in.b) ? in.c : in.a; });
    }
    add("inc.u32", 32, [](In in) { return kU32(in.a) >= kU32(in.b) ? 0 : in.a + 1; });
    add("dec.u32", 32,
        [](In in) { return kU32(in.a) == 0 || kU32(in.a) > kU32(in.b) ? in.b : in.a - 1; });
  }
  forms.check(integerInputs());
}

TEST(Atomic, WideOperations) {
  Forms forms;
  const std::string setUp =
      ".reg .b128 q<3>; st.global.v2.b64 [in], {a64, b64}; mov.b128 q0, {b64, a64}; mov.b128 q1, "
      "{c64, d64};";
  forms.add(formatted("{{ {} atom.global.cas.b128 q2, [in], q0, q1; ld.global.b64 x64, [in+8]; }}",
                      setUp),
            64, [](In in) { return in.a == in.b ? in.d : in.b; });
  forms.add(formatted("{{ {} atom.global.exch.b128 q2, [in], q1; mov.b128 {{t64, x64}}, q2; "
                      "ld.global.b64 t64, [in]; xor.b64 x64, x64, t64; }}",
                      setUp),
            64, [](In in) { return in.b ^ in.c; });
  forms.check(integerInputs());
}

TEST(Atomic, FloatOperations) {
  for (const Format format : {kF16, kBf16, kF32, kF64}) {
    Forms forms;
    const auto sum = [=](In in) {
      return format.compute(
          [](auto r, auto x, auto y, auto, auto m) { return mpfr_add(r, x, y, m); },
          {format.decode(in.a), format.decode(in.b)}, MPFR_RNDN);
    };
    if (format.width() > 16) {
      forms.addFloat(update(formatted("add.{}", format.name), format.width(), true), format, 1,
                     sum);
    } else {
      forms.addFloat(update(formatted("add.noftz.{}", format.name), 16), format, 1, sum);
      forms.addFloat(update(formatted("add.noftz.{}x2", format.name), 32, true), format, 2, sum);
      forms.addFloat(
          formatted("st.global.b64 [in], a64; mov.b64 {{t32, x32}}, b64; "
                    "red.global.add.noftz.v2.{}x2 [in], {{t32, x32}}; ld.global.b64 x64, [in];",
                    format.name),
          format, 4, sum);
    }
    forms.check(floatInputs(format));
  }
}

TEST(Atomic, NoUpdateIsLostUnderContention) {
  const CheckedModule module(kernelAround(R"(
    red.global.add.u32 [out], 1; red.add.f32 [out+4], 1.0; atom.global.inc.u32 _, [out+8], 99;
    mov.b32 r0, 0x3C003C00; setp.lt.u32 p0, tid, 20; @p0 red.global.add.noftz.f16x2 [out+12], r0;
    mov.b16 h0, 0x3F80; setp.lt.u32 p0, tid, 3; @p0 red.global.add.noftz.bf16 [out+16], h0;
    mov.b16 h0, 0x4000; cvt.rn.f16.u32 h1, tid; red.global.max.noftz.v2.f16 [out+20], {h0, h1};)"),
                             "sm_90");
  const Buffer<uint32_t> out(6);
  module.run("k", {64}, {101}, out, out);
  EXPECT_THAT(out.read(), ElementsAre(6464, kF32.encode(6464), 64, kF16.encode(1280) * 0x10001,
                                      kBf16.encode(192), kF16.encode(100) << 16 | 0x4000));
}

}  // namespace
}  // namespace anywarp::test
