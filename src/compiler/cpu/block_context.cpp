#include "compiler/cpu/block_context.h"

#include "compiler/passes/flush_mode.h"

namespace anywarp::compiler {
namespace {

using cpu::Block;
using llvm::Value;

Value* loadInvariant(llvm::IRBuilderBase& ir, llvm::Type* type, Value* base, size_t offset) {
  llvm::LoadInst* load = ir.CreateLoad(type, ir.CreateInBoundsPtrAdd(base, ir.getInt64(offset)));
  load->setMetadata(llvm::LLVMContext::MD_invariant_load, llvm::MDNode::get(ir.getContext(), {}));
  return load;
}

Value* lower(llvm::IRBuilderBase& ir, const llvm::CallInst& call, Intrinsic intrinsic) {
  const auto field = [&](size_t offset) { return loadBlockField(ir, call.getType(), offset); };
  const auto axis = [&](size_t offset) {
    return field(offset + constantOperand(call, 0) * sizeof(uint32_t));
  };
  switch (intrinsic) {
    case Intrinsic::BlockIndex:
      return axis(offsetof(Block, index));
    case Intrinsic::BlockSize:
      return axis(offsetof(Block, size));
    case Intrinsic::GridSize:
      return axis(offsetof(Block, gridSize));
    case Intrinsic::Cluster:
      return axis(offsetof(Block, cluster));
    case Intrinsic::Multiprocessor:
      return field(offsetof(Block, worker));
    case Intrinsic::DynamicSharedBytes:
      return field(offsetof(Block, dynamicSharedBytes));
    case Intrinsic::Parameters:
      return field(offsetof(Block, parameters));
    case Intrinsic::DeviceValue:
      return field(constantOperand(call, 0));
    case Intrinsic::Variable:
      return loadInvariant(ir, call.getType(),
                           loadBlockField(ir, ir.getPtrTy(), offsetof(Block, variables)),
                           constantOperand(call, 0) * sizeof(uint64_t));
    case Intrinsic::Trap: {
      llvm::CallInst* trap =
          callDevice(ir, offsetof(cpu::Callbacks, trap), ir.getVoidTy(), {call.getOperand(0)});
      trap->setDoesNotReturn();
      return trap;
    }
    default:
      return nullptr;
  }
}

bool callsThreadIntrinsic(const llvm::Instruction& instruction) {
  return intrinsicOf(instruction).has_value();
}

bool accessesSharedOffset(const llvm::Instruction& instruction) {
  const llvm::Value* pointer = llvm::isa<llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(instruction)
                                   ? instruction.getOperand(0)
                                   : llvm::getLoadStorePointerOperand(&instruction);
  return pointer != nullptr && pointer->getType()->getPointerAddressSpace() == kSharedSpace;
}

constexpr std::array kHostRules{
    forbid<callsThreadIntrinsic>("no intrinsic of thread IR is left"),
    forbid<accessesSharedOffset>("no access is to an offset in shared memory"),
};

}  // namespace

const Form kHostCode{"host code", kHostRules};

llvm::Function* createRoutine(llvm::Module& module, llvm::FunctionType* type,
                              const llvm::Twine& name) {
  auto* function = llvm::Function::Create(type, llvm::Function::InternalLinkage, name, module);
  adoptFlushMode(*function);
  function->setDoesNotThrow();
  function->setUWTableKind(llvm::UWTableKind::Async);
  function->addFnAttr(llvm::Attribute::NullPointerIsValid);
  function->addFnAttr("prefer-vector-width", "512");
  function->addFnAttr("min-legal-vector-width", "512");
  return function;
}

llvm::Function* createFunction(llvm::Module& module, llvm::FunctionType* type,
                               const llvm::Twine& name) {
  llvm::Function* function = createRoutine(module, type, name);
  // Otherwise LLVM may spill vectors across cache lines.
  function->addFnAttr(llvm::Attribute::getWithStackAlignment(module.getContext(), llvm::Align(64)));
  // A large frame must not step over the stack's guard.
  function->addFnAttr("probe-stack", "inline-asm");
  function->addFnAttr("stack-probe-size", std::to_string(cpu::kLeastStackGuard));
  function->addDereferenceableParamAttr(kBlockArgument, sizeof(Block));
  function->addParamAttr(kBlockArgument, llvm::Attribute::getWithAlignment(
                                             module.getContext(), llvm::Align::Of<Block>()));
  return function;
}

Value* functionArgument(llvm::IRBuilderBase& ir, unsigned index) {
  return ir.GetInsertBlock()->getParent()->getArg(index);
}

Value* loadBlockField(llvm::IRBuilderBase& ir, llvm::Type* type, size_t offset) {
  return loadInvariant(ir, type, functionArgument(ir, kBlockArgument), offset);
}

std::optional<uint64_t> blockFieldOf(const Value& value) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&value);
  llvm::APInt offset(64, 0);
  if (load == nullptr ||
      load->getPointerOperand()->stripAndAccumulateInBoundsConstantOffsets(
          load->getDataLayout(), offset) != load->getFunction()->getArg(kBlockArgument)) {
    return std::nullopt;
  }
  return offset.getZExtValue();
}

Value* deviceValue(llvm::IRBuilderBase& ir, size_t offset) {
  return callIntrinsic(ir, Intrinsic::DeviceValue, ir.getInt32(offset));
}

Value* warpStateField(llvm::IRBuilderBase& ir, size_t offset) {
  return ir.CreateInBoundsPtrAdd(functionArgument(ir, kFrameArgument), ir.getInt64(offset));
}

Value* sharedPointer(llvm::IRBuilderBase& ir, Value* offset) {
  return ir.CreateGEP(ir.getInt8Ty(), loadBlockField(ir, ir.getPtrTy(), offsetof(Block, shared)),
                      offset);
}

llvm::CallInst* callDevice(llvm::IRBuilderBase& ir, size_t offset, llvm::Type* result,
                           llvm::ArrayRef<Value*> arguments) {
  llvm::SmallVector<Value*> all{functionArgument(ir, kBlockArgument)};
  llvm::append_range(all, arguments);
  const auto types = llvm::to_vector(llvm::map_range(all, [](Value* v) { return v->getType(); }));
  Value* table = loadBlockField(ir, ir.getPtrTy(), offsetof(Block, callbacks));
  return ir.CreateCall(llvm::FunctionType::get(result, types, false),
                       loadInvariant(ir, ir.getPtrTy(), table, offset), all);
}

void suspend(llvm::IRBuilderBase& ir, cpu::Suspension reason) {
  callIntrinsic(ir, Intrinsic::Suspend, ir.getInt32(static_cast<uint32_t>(reason)));
}

Value* callDeviceService(llvm::IRBuilderBase& ir, Value* thread, Value* scratch,
                         llvm::ArrayRef<Value*> operands) {
  for (const auto [index, argument] : llvm::enumerate(operands.drop_front())) {
    ir.CreateStore(argument, ir.CreateConstGEP1_32(ir.getInt64Ty(), scratch, index));
  }
  return callDevice(ir, offsetof(cpu::Callbacks, service), ir.getInt64Ty(),
                    {thread, operands[0], scratch});
}

void lowerBlockIntrinsics(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    if (const auto intrinsic = intrinsicOf(instruction)) {
      llvm::IRBuilder<> ir(&instruction);
      if (Value* result = lower(ir, llvm::cast<llvm::CallInst>(instruction), *intrinsic)) {
        instruction.replaceAllUsesWith(result);
        instruction.eraseFromParent();
      }
    }
  }
}

}  // namespace anywarp::compiler
