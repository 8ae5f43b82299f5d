#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {
namespace {

constexpr llvm::StringLiteral kShaderPrefix = "spirv.";

Expr callShader(llvm::IRBuilderBase& ir, uint32_t code, llvm::Type* result,
                llvm::ArrayRef<Expr> operands, TargetEffect effect) {
  return callTarget(ir, kShaderPrefix + llvm::Twine(code), result, operands, effect);
}

bool isForeignCall(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::CallInst>(instruction) && !shaderCodeOf(instruction);
}

bool hasUnplacedAddress(const llvm::Instruction& instruction) {
  return isAccess(instruction) && accessedSpace(instruction) < kBufferSpace;
}

constexpr std::array kShaderRules{
    forbid<isForeignCall>("a call stands for an instruction or an input of SPIR-V"),
    forbid<hasUnplacedAddress>("an access is to a buffer or an array"),
};

}  // namespace

const Form kShaderIr{"shader IR", kShaderRules};

std::optional<uint32_t> shaderCodeOf(const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  llvm::StringRef name = call != nullptr ? call->getCalledOperand()->getName() : "";
  uint32_t code = 0;
  if (!name.consume_front(kShaderPrefix) || name.consumeInteger(10, code)) {
    return std::nullopt;
  }
  return code;
}

bool isInput(const llvm::Value& value, Input input) {
  return shaderCodeOf(value) == static_cast<uint32_t>(input);
}

Expr instruction(spv::Op op, llvm::Type* result, llvm::ArrayRef<Expr> operands, bool pure) {
  return callShader(operands.front().builder(), op, result, operands,
                    pure ? TargetEffect::None : TargetEffect::Any);
}

Expr extended(GLSLstd450 function, llvm::ArrayRef<Expr> operands, llvm::Type* result) {
  Exprs all{integer(operands.front().builder(), 32, function)};
  llvm::append_range(all, operands);
  return instruction(spv::OpExtInst, result != nullptr ? result : operands.front().type(), all);
}

Expr input(llvm::IRBuilderBase& ir, Input input, uint32_t number) {
  return callShader(ir, static_cast<uint32_t>(input), ir.getInt32Ty(), integer(ir, 32, number),
                    TargetEffect::None);
}

Expr builtIn(llvm::IRBuilderBase& ir, spv::BuiltIn which, uint32_t component) {
  const bool ofWorkgroup = which == spv::BuiltInWorkgroupId || which == spv::BuiltInNumWorkgroups;
  return callShader(ir, static_cast<uint32_t>(Input::BuiltIn), ir.getInt32Ty(),
                    {integer(ir, 32, which), integer(ir, 32, component)},
                    ofWorkgroup ? TargetEffect::None : TargetEffect::PerThread);
}

Expr isSpecialized(llvm::IRBuilderBase& ir, vulkan::Specialization flag) {
  return input(ir, Input::Specialization, static_cast<uint32_t>(flag)) != 0;
}

uint32_t semanticsOf(llvm::AtomicOrdering ordering) {
  const bool acquires = llvm::isAcquireOrStronger(ordering);
  const bool releases = llvm::isReleaseOrStronger(ordering);
  if (!acquires && !releases) {
    return spv::MemorySemanticsMaskNone;
  }
  const auto memory =
      spv::MemorySemanticsUniformMemoryMask | spv::MemorySemanticsWorkgroupMemoryMask;
  if (!releases) {
    return memory | spv::MemorySemanticsAcquireMask | spv::MemorySemanticsMakeVisibleMask;
  }
  if (!acquires) {
    return memory | spv::MemorySemanticsReleaseMask | spv::MemorySemanticsMakeAvailableMask;
  }
  return memory | spv::MemorySemanticsAcquireReleaseMask | spv::MemorySemanticsMakeVisibleMask |
         spv::MemorySemanticsMakeAvailableMask;
}

uint32_t workgroupSemantics() {
  return semanticsOf(llvm::AtomicOrdering::AcquireRelease) &
         ~uint32_t{spv::MemorySemanticsUniformMemoryMask};
}

void controlBarrier(llvm::IRBuilderBase& ir, spv::Scope scope, uint32_t semantics) {
  instruction(spv::OpControlBarrier, ir.getVoidTy(),
              {integer(ir, 32, scope), integer(ir, 32, scope), integer(ir, 32, semantics)}, false);
}

void memoryBarrier(llvm::IRBuilderBase& ir, spv::Scope scope, llvm::AtomicOrdering ordering) {
  instruction(spv::OpMemoryBarrier, ir.getVoidTy(),
              {integer(ir, 32, scope), integer(ir, 32, semanticsOf(ordering))}, false);
}

}  // namespace anywarp::compiler::spirv
