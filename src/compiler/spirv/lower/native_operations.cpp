#include "compiler/spirv/lower/native_operations.h"

#include "compiler/ir/numeric/formats.h"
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

struct NativeOperation {
  llvm::StringLiteral name;
  Expr (*lower)(const Exprs&);
};

/// Vulkan's sine and cosine may be far coarser than PTX's.
constexpr std::array kApproximations = std::to_array<NativeOperation>({
    {"ex2.approx.f32", powerOfTwo},
    {"ex2.approx.ftz.f32",
     [](const Exprs& in) { return select(in[0] < -126, 0, extended(GLSLstd450Exp2, in)); }},
    {"lg2.approx.f32", callExtended<GLSLstd450Log2>},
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

llvm::SmallVector<llvm::CallInst*> callsToOperation(llvm::Module& module, llvm::StringRef name) {
  llvm::SmallVector<llvm::CallInst*> calls;
  if (llvm::Function* function = module.getFunction((kOperationPrefix + name).str())) {
    for (llvm::User* user : function->users()) {
      calls.push_back(llvm::cast<llvm::CallInst>(user));
    }
  }
  return calls;
}

void useNative(llvm::Module& module, llvm::ArrayRef<NativeOperation> operations) {
  for (const NativeOperation& operation : operations) {
    for (llvm::CallInst* call : callsToOperation(module, operation.name)) {
      llvm::IRBuilder<> ir(call);
      call->replaceAllUsesWith(operation.lower(operandsOf(ir, *call)).get());
      call->eraseFromParent();
    }
  }
}

bool roundsInADirection(const llvm::Function& function) {
  const llvm::StringRef name = function.getName();
  return name.starts_with(kOperationPrefix) &&
         (name.contains(".rz.") || name.contains(".rm.") || name.contains(".rp."));
}

}  // namespace

void useNativeOperations(llvm::Module& module, const Traits& traits, bool flushesFloats) {
  if (flushesFloats && traits.hardware) {
    useNative(module, kWhileFlushing);
  }
  useNative(module, kDotProducts);
  if (traits.hasFma(32) || !traits.doubles) {
    useNative(module, kWithoutDoubles);
  }
  if (traits.hardware) {
    useNative(module, kApproximations);
  }
}

void loosenFma(llvm::Module& module, const Traits& traits) {
  if (traits.hasFma(32) || traits.correctsFma) {
    return;
  }
  const auto loosen = [](llvm::IRBuilderBase& ir, llvm::Instruction& call) -> std::optional<Expr> {
    namespace match = llvm::PatternMatch;
    if (call.getType()->isFloatTy() &&
        match::match(&call, match::m_Intrinsic<llvm::Intrinsic::fma>())) {
      return extended(GLSLstd450Fma, operandsOf(ir, call));
    }
    return std::nullopt;
  };
  for (llvm::Function* function : definedFunctions(module)) {
    if (!roundsInADirection(*function)) {
      rewrite(*function, loosen);
    }
  }
}

}  // namespace anywarp::compiler::spirv
