// The transcendental instructions are good to one unit in the last place, but take subnormal
// operands for zero and give no such results.
#include "compiler/amdgpu/native_operations.h"

#include <numbers>

#include "compiler/ir/operation.h"

namespace anywarp::compiler::amdgpu {
namespace {

constexpr double kLeastNormal = 0x1p-126;

template <id::ID kIntrinsic>
Expr plain(const Exprs& in) {
  return native(kIntrinsic, in);
}

/// For a function that gives `factor` times less when its operand is 2^24 times more.
Expr scaledIfSubnormal(id::ID intrinsic, Expr x, double factor) {
  const Expr tiny = magnitude(x) < kLeastNormal;
  return native(intrinsic, {x * select(tiny, x.like(0x1p24), 1)}) * select(tiny, x.like(factor), 1);
}

Expr reciprocal(const Exprs& in) {
  const Expr size = magnitude(in[0]);
  const Expr scale =
      select(size < kLeastNormal, size.like(0x1p24), select(size > 0x1p126, size.like(0.25), 1));
  return native(id::amdgcn_rcp, {in[0] * scale}) * scale;
}

/// The instruction's own reciprocal would leave a quotient 2.5 units off, where PTX allows 2. That
/// of a huge number is 0, as PTX has it.
Expr divideByNormal(const Exprs& in) {
  const Expr rough = native(id::amdgcn_rcp, {in[1]});
  const Expr one = rough.like(1);
  // The error is NaN for 0 and infinity, whose reciprocals a step of 1 leaves as they are.
  const Expr error = native(id::minimumnum, {fusedMultiplyAdd(-in[1], rough, one), one});
  return in[0] * fusedMultiplyAdd(error, rough, rough);
}

Expr divide(const Exprs& in) {
  const Expr scale = select(magnitude(in[1]) < kLeastNormal, in[1].like(0x1p24), 1);
  return divideByNormal({in[0] * scale, in[1] * scale});
}

/// They take turns, not radians.
template <id::ID kIntrinsic>
Expr ofAngle(const Exprs& in) {
  return native(kIntrinsic, {in[0] * (std::numbers::inv_pi / 2)});
}

Expr flush(const Exprs& in) {
  const Expr flushed = native(id::canonicalize, {in[0].asFloat()});
  return in[0].isFloat() ? flushed : flushed.bits();
}

Expr fmaOfHalves(const Exprs& in) {
  return fusedMultiplyAdd(in[0].asFloat(), in[1].asFloat(), in[2].asFloat());
}

/// Each of the lower four nibbles, in a byte of its own.
Expr spreadNibbles(Expr word) {
  const Expr pairs = (word & 0xFF) | ((word & 0xFF00) << 8);
  return (pairs | (pairs << 4)) & 0x0F0F0F0F;
}

Expr permuteBytes(const Exprs& in) {
  const Expr selectors = spreadNibbles(in[2]);
  const Expr bytes = native(id::amdgcn_perm, {in[1], in[0], selectors & 0x07070707});
  const auto filled = [](Expr bits) { return ((bits & 0x01010101) << 8) - (bits & 0x01010101); };
  const Expr wantSign = filled(spreadNibbles(in[2] & 0x8888) >> 3);
  return (bytes & ~wantSign) | (filled(bytes >> 7) & wantSign);
}

Expr dot(id::ID intrinsic, Expr a, Expr b, Expr sum) {
  return native(intrinsic, {a, b, sum, integer(a.builder(), 1, 0)});
}

/// An unsigned byte is a signed one plus 128.
template <unsigned kSigned>
Expr mixedDot(const Exprs& in) {
  const Expr bytes = in[kSigned];
  const Expr total = dot(id::amdgcn_sdot4, bytes, bytes.like(0x01010101), bytes.like(0));
  return dot(id::amdgcn_sdot4, bytes, in[1 - kSigned] ^ 0x80808080, in[2] + (total << 7));
}

template <bool kFirstIsSigned, bool kSecondIsSigned>
Expr dotWithSigns(const Exprs& in) {
  const auto flag = [&](bool value) { return integer(in[0].builder(), 1, value ? 1 : 0); };
  return native(in[0].builder(), id::amdgcn_sudot4, in[2].type(),
                {flag(kFirstIsSigned), in[0], flag(kSecondIsSigned), in[1], in[2], flag(false)});
}

constexpr std::array kAlways = std::to_array<NativeOperation>({
    {"ex2.approx.ftz.f32", plain<id::amdgcn_exp2>},
    {"sin.approx.f32", ofAngle<id::amdgcn_sin>},
    {"cos.approx.f32", ofAngle<id::amdgcn_cos>},
    {"fma.rn.f16", fmaOfHalves},
    {"prmt.b32", permuteBytes},
    {"prmt.b32.interleave", permuteBytes},
    {"dp4a.u32.u32", [](const Exprs& in) { return dot(id::amdgcn_udot4, in[0], in[1], in[2]); }},
    // LLVM scales these two where the mode keeps subnormals.
    {"ex2.approx.f32", plain<id::exp2>},
    {"lg2.approx.f32", plain<id::log2>},
});

constexpr std::array kWhileFlushing = std::to_array<NativeOperation>({
    {"ftz.f32", flush},
    {"rcp.approx.f32", plain<id::amdgcn_rcp>},
    {"sqrt.approx.f32", plain<id::amdgcn_sqrt>},
    {"rsqrt.approx.f32", plain<id::amdgcn_rsq>},
    {"div.approx.f32", divideByNormal},
});

constexpr std::array kWithSubnormals = std::to_array<NativeOperation>({
    {"rcp.approx.f32", reciprocal},
    {"sqrt.approx.f32",
     [](const Exprs& in) { return scaledIfSubnormal(id::amdgcn_sqrt, in[0], 0x1p-12); }},
    {"rsqrt.approx.f32",
     [](const Exprs& in) { return scaledIfSubnormal(id::amdgcn_rsq, in[0], 0x1p12); }},
    {"div.approx.f32", divide},
});

Expr halfOfWave(const Exprs& in) {
  return (native(in[0].builder(), id::amdgcn_workitem_id_x, in[0].type()) >> 5) & 1;
}

constexpr std::array kWhileMirrored = std::to_array<NativeOperation>({
    {"mirrorid", halfOfWave},
    {"nmirrorid", [](const Exprs& in) { return in[0].like(2); }},
});

constexpr std::array kOlderDots = std::to_array<NativeOperation>({
    {"dp4a.s32.s32", [](const Exprs& in) { return dot(id::amdgcn_sdot4, in[0], in[1], in[2]); }},
    {"dp4a.s32.u32", mixedDot<0>},
    {"dp4a.u32.s32", mixedDot<1>},
});

constexpr std::array kNewerDots = std::to_array<NativeOperation>({
    {"dp4a.s32.s32", dotWithSigns<true, true>},
    {"dp4a.s32.u32", dotWithSigns<true, false>},
    {"dp4a.u32.s32", dotWithSigns<false, true>},
});

}  // namespace

void useNativeOperations(llvm::Module& module, const Waves& waves, bool flushesFloats) {
  replaceOperations(module, kAlways);
  if (flushesFloats) {
    replaceOperations(module, kWhileFlushing);
  } else {
    replaceOperations(module, kWithSubnormals);
  }
  replaceOperations(module, waves.target.generation >= 11 ? kNewerDots : kOlderDots);
  if (waves.packing == Packing::Mirrored) {
    replaceOperations(module, kWhileMirrored);
  }
}

}  // namespace anywarp::compiler::amdgpu
