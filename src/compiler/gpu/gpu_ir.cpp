#include "compiler/gpu/gpu_ir.h"

namespace anywarp::compiler {
namespace {

constexpr llvm::StringLiteral kLaunchWordName = "gpu.launch.word";
constexpr llvm::StringLiteral kLaunchCaseName = "gpu.launch.case";
constexpr llvm::StringLiteral kPerThreadAttribute = "anywarp.per-thread";

llvm::Function* declareTargetCall(llvm::Module& module, llvm::StringRef name,
                                  llvm::FunctionType* type, TargetEffect effect) {
  auto* function = llvm::Function::Create(type, llvm::Function::ExternalLinkage, name, module);
  function->addFnAttr(kTargetCall);
  function->setDoesNotThrow();
  function->setWillReturn();
  if (effect == TargetEffect::Any) {
    function->setConvergent();
  } else {
    function->setDoesNotAccessMemory();
    function->setSpeculatable();
  }
  if (effect != TargetEffect::None) {
    function->addFnAttr(kPerThreadAttribute);
  }
  return function;
}

std::optional<uint32_t> operandOfCallTo(llvm::StringRef name, const llvm::Value& value) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&value);
  return call != nullptr && call->getCalledOperand()->getName().starts_with(name)
             ? std::optional(constantOperand(*call, 0))
             : std::nullopt;
}

}  // namespace

Expr callTarget(llvm::IRBuilderBase& ir, const llvm::Twine& name, llvm::Type* result,
                llvm::ArrayRef<Expr> operands, TargetEffect effect) {
  llvm::SmallVector<llvm::Type*> types;
  llvm::SmallString<64> fullName;
  llvm::raw_svector_ostream text(fullName);
  text << name << (effect == TargetEffect::PerThread ? ".thread." : ".") << *result;
  for (const Expr operand : operands) {
    text << '.' << *types.emplace_back(operand.type());
  }
  llvm::Module& module = *ir.GetInsertBlock()->getModule();
  llvm::Function* function = module.getFunction(fullName);
  if (function == nullptr) {
    function =
        declareTargetCall(module, fullName, llvm::FunctionType::get(result, types, false), effect);
  }
  return {ir, ir.CreateCall(function, valuesOf(operands))};
}

bool isPerThreadCall(const llvm::Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr && call->hasFnAttr(kPerThreadAttribute);
}

Expr launchWord(llvm::IRBuilderBase& ir, size_t offset, unsigned width) {
  return callTarget(ir, kLaunchWordName, ir.getIntNTy(width), integer(ir, 32, offset),
                    TargetEffect::None);
}

Expr gridSize(llvm::IRBuilderBase& ir, uint32_t axis) {
  return launchWord(ir, offsetof(gpu::LaunchHeader, gridSize) + axis * sizeof(uint32_t));
}

std::optional<uint32_t> launchWordOf(const llvm::Value& value) {
  return operandOfCallTo(kLaunchWordName, value);
}

Expr mayApply(llvm::IRBuilderBase& ir, LaunchCase which) {
  return callTarget(ir, kLaunchCaseName, ir.getInt32Ty(),
                    integer(ir, 32, static_cast<uint32_t>(which)), TargetEffect::None) != 0;
}

std::optional<LaunchCase> launchCaseOf(const llvm::Value& value) {
  const std::optional<uint32_t> which = operandOfCallTo(kLaunchCaseName, value);
  return which ? std::optional(static_cast<LaunchCase>(*which)) : std::nullopt;
}

Expr update(llvm::AtomicRMWInst::BinOp operation, Expr address, unsigned space, Expr operand) {
  return address.with(address.builder().CreateAtomicRMW(
      operation, pointerTo(address, space), operand.get(), llvm::Align(operand.width() / 8),
      llvm::AtomicOrdering::Monotonic,
      space == kBufferSpace ? llvm::SyncScope::System : llvm::SyncScope::SingleThread));
}

}  // namespace anywarp::compiler
