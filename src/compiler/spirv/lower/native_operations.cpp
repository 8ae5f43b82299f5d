#include "compiler/spirv/lower/native_operations.h"

#include <numbers>

#include "compiler/ir/numeric/approximations.h"
#include "compiler/ir/numeric/formats.h"
#include "compiler/ir/operation.h"
#include "compiler/ir/pipeline.h"

namespace anywarp::compiler::spirv {
namespace {

template <GLSLstd450 kFunction>
Expr callExtended(const Exprs& in) {
  return extended(kFunction, in);
}

Expr roughReciprocal(Expr x) { return instruction(spv::OpFDiv, x.type(), {x.like(1), x}); }

/// GPUs give no subnormal powers, but they do give subnormal squares.
Expr powerOfTwo(const Exprs& in) {
  const Expr tiny = in[0] < -126;
  const Expr power = extended(GLSLstd450Exp2, {select(tiny, in[0] * 0.5, in[0])});
  return select(tiny, power * power, power);
}

/// Vulkan's own may overflow, and near zero has no bound on its relative error.
Expr hyperbolicTangent(const Exprs& in) {
  const Expr size = magnitude(in[0]);
  const Expr decay = extended(GLSLstd450Exp2, {size * (-2 * std::numbers::log2e)});
  const Expr quotient = (1 - decay) * roughReciprocal(1 + decay);
  return select(size < 0.125, tanhNearZero(in[0]), copySign(quotient, in[0]));
}

template <spv::Op kOp, bool kSwapped = false>
Expr dotOfBytes(const Exprs& in) {
  return instruction(kOp, in[2].type(), {in[kSwapped ? 1 : 0], in[kSwapped ? 0 : 1]}) + in[2];
}

template <Rounding kRounding>
Expr directedFmaOfFloats(const Exprs& in) {
  return directedFmaInOwnWidth(in[0], in[1], in[2], kRounding);
}

Expr fmaOfBf16(const Exprs& operands) {
  Exprs in;
  for (const Expr operand : operands) {
    in.push_back(widen(operand, Format::Bf16));
  }
  const Expr nearest = fusedMultiplyAdd(in[0], in[1], in[2]);
  const Residual residual = residualOfFma(in[0], in[1], in[2], nearest);
  return narrow(redirectToOdd(nearest.bits(), residual).asFloat(), Format::Bf16);
}

/// Compares bits, as a double reaches these formats through a float that may be subnormal.
template <Format kFormat, Rounding kRounding>
Expr directedNarrowing(const Exprs& in) {
  const Expr nearest = narrow(in[0], kFormat);
  const auto rankOf = [](Expr x) { return select(signBit(x), ~x.bits(), x.bits() | 0x80000000U); };
  const Expr exact = rankOf(in[0]);
  const Expr rounded = select(isNan(in[0]), exact, rankOf(widen(nearest, kFormat)));
  const Expr bits =
      redirect(nearest.bits(), {below(exact, rounded), below(rounded, exact)}, kRounding);
  return nearest.isFloat() ? bits.asFloat() : bits;
}

/// Vulkan's sine and cosine may be far coarser than PTX's.
constexpr std::array kApproximations = std::to_array<NativeOperation>({
    {"ex2.approx.f32", powerOfTwo},
    {"ex2.approx.ftz.f32",
     [](const Exprs& in) { return select(in[0] < -126, 0, extended(GLSLstd450Exp2, in)); }},
    {"lg2.approx.f32", callExtended<GLSLstd450Log2>},
    {"tanh.approx.f32", hyperbolicTangent},
    {"sqrt.approx.f32", callExtended<GLSLstd450Sqrt>},
    {"rsqrt.approx.f32", callExtended<GLSLstd450InverseSqrt>},
    {"rcp.approx.f32", [](const Exprs& in) { return roughReciprocal(in[0]); }},
    {"div.approx.f32", [](const Exprs& in) { return in[0] * roughReciprocal(in[1]); }},
});

/// For a device that has been told to flush, as any of its arithmetic then does.
constexpr std::array kWhileFlushing = std::to_array<NativeOperation>({
    {"ex2.approx.ftz.f32", callExtended<GLSLstd450Exp2>},
    {"ftz.f32",
     [](const Exprs& in) {
       const Expr x = in[0].asFloat();
       const Expr flushed = instruction(spv::OpFMul, x.type(), {x, x.like(1)});
       return in[0].isFloat() ? flushed : flushed.bits();
     }},
});

constexpr std::array kDotProducts = std::to_array<NativeOperation>({
    {"dp4a.s32.s32", dotOfBytes<spv::OpSDot>},
    {"dp4a.u32.u32", dotOfBytes<spv::OpUDot>},
    {"dp4a.s32.u32", dotOfBytes<spv::OpSUDot>},
    {"dp4a.u32.s32", dotOfBytes<spv::OpSUDot, true>},
});

/// Their portable bodies use doubles, which most GPUs do slowly, and some not at all.
constexpr std::array kWithoutDoubles = std::to_array<NativeOperation>({
    {"fma.rz.f32", directedFmaOfFloats<Rounding::Zero>},
    {"fma.rm.f32", directedFmaOfFloats<Rounding::Down>},
    {"fma.rp.f32", directedFmaOfFloats<Rounding::Up>},
    {"fma.rn.bf16", fmaOfBf16},
});

constexpr std::array kWithoutSubnormals = std::to_array<NativeOperation>({
    {"cvt.rz.f16.f32", directedNarrowing<Format::F16, Rounding::Zero>},
    {"cvt.rm.f16.f32", directedNarrowing<Format::F16, Rounding::Down>},
    {"cvt.rp.f16.f32", directedNarrowing<Format::F16, Rounding::Up>},
    {"cvt.rz.bf16.f32", directedNarrowing<Format::Bf16, Rounding::Zero>},
    {"cvt.rm.bf16.f32", directedNarrowing<Format::Bf16, Rounding::Down>},
    {"cvt.rp.bf16.f32", directedNarrowing<Format::Bf16, Rounding::Up>},
});

bool isOperationWith(const llvm::Function& function, llvm::StringRef modifier) {
  return function.getName().starts_with(kOperationPrefix) && function.getName().contains(modifier);
}

bool roundsInADirection(const llvm::Function& function) {
  return isOperationWith(function, ".rz.") || isOperationWith(function, ".rm.") ||
         isOperationWith(function, ".rp.");
}

/// Unlike the reduction of an angle, which cancels.
bool isStepOfPolynomial(const llvm::Instruction& fma) {
  return llvm::isa<llvm::Constant>(fma.getOperand(2));
}

}  // namespace

void useNativeOperations(llvm::Module& module, const Traits& traits, bool flushesFloats) {
  if (flushesFloats && traits.hardware) {
    replaceOperations(module, kWhileFlushing);
  }
  replaceOperations(module, kDotProducts);
  if (traits.hasFma(32) || !traits.doubles) {
    replaceOperations(module, kWithoutDoubles);
  }
  if (!traits.keepsSubnormals.f32) {
    replaceOperations(module, kWithoutSubnormals);
  }
  if (traits.hardware) {
    replaceOperations(module, kApproximations);
  }
}

void loosenFma(llvm::Module& module, const Traits& traits) {
  for (llvm::Function* function : definedFunctions(module)) {
    const bool allMay = traits.loosensFma && !roundsInADirection(*function);
    const bool approximates = isOperationWith(*function, ".approx.");
    const bool multipliesMatrices = isOperationWith(*function, ".mma.");
    rewrite(*function, [&](llvm::IRBuilderBase& ir, llvm::Instruction& call) {
      namespace match = llvm::PatternMatch;
      const unsigned width = call.getType()->getScalarSizeInBits();
      const bool loosens = match::match(&call, match::m_Intrinsic<llvm::Intrinsic::fma>()) &&
                           (width == 32 || (width == 64 && traits.doubles)) &&
                           !traits.hasFma(width) &&
                           (allMay || (approximates && isStepOfPolynomial(call)) ||
                            (multipliesMatrices && width == 32));
      return loosens ? std::optional(extended(GLSLstd450Fma, operandsOf(ir, call))) : std::nullopt;
    });
  }
}

}  // namespace anywarp::compiler::spirv
