#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {
namespace {

using llvm::Instruction;

constexpr llvm::StringLiteral kShaderPrefix = "spirv.";

Expr callShader(llvm::IRBuilderBase& ir, uint32_t code, llvm::Type* result,
                llvm::ArrayRef<Expr> operands, bool pure) {
  llvm::SmallVector<llvm::Type*> types;
  llvm::SmallString<64> name;
  llvm::raw_svector_ostream text(name);
  text << kShaderPrefix << code << '.' << *result;
  for (const Expr operand : operands) {
    text << '.' << *types.emplace_back(operand.type());
  }
  llvm::Module& module = *ir.GetInsertBlock()->getModule();
  llvm::Function* function = module.getFunction(name);
  if (function == nullptr) {
    function = llvm::Function::Create(llvm::FunctionType::get(result, types, false),
                                      llvm::Function::ExternalLinkage, name, module);
    function->setDoesNotThrow();
    function->setWillReturn();
    if (pure) {
      function->setDoesNotAccessMemory();
      function->setSpeculatable();
    } else {
      function->setConvergent();
    }
  }
  return {ir, ir.CreateCall(function, lowering::valuesOf(operands))};
}

/// Moves the rest of the builder's block to a new one, and leaves the old one without an end.
llvm::BasicBlock* cutBlock(llvm::IRBuilderBase& ir) {
  llvm::BasicBlock* before = ir.GetInsertBlock();
  llvm::BasicBlock* after = before->splitBasicBlock(ir.GetInsertPoint());
  before->getTerminator()->eraseFromParent();
  ir.SetInsertPoint(before);
  return after;
}

llvm::BranchInst* blockLeadingTo(llvm::BasicBlock* next) {
  return llvm::BranchInst::Create(
      next, llvm::BasicBlock::Create(next->getContext(), "", next->getParent(), next));
}

}  // namespace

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
  return callShader(operands.front().builder(), op, result, operands, pure);
}

Expr extended(GLSLstd450 function, llvm::ArrayRef<Expr> operands, llvm::Type* result) {
  Exprs all{integer(operands.front().builder(), 32, function)};
  llvm::append_range(all, operands);
  return instruction(spv::OpExtInst, result != nullptr ? result : operands.front().type(), all);
}

Expr input(llvm::IRBuilderBase& ir, Input input, llvm::ArrayRef<uint32_t> operands,
           unsigned width) {
  Exprs constants;
  for (const uint32_t operand : operands) {
    constants.push_back(integer(ir, 32, operand));
  }
  return callShader(ir, static_cast<uint32_t>(input), ir.getIntNTy(width), constants, true);
}

Expr builtIn(llvm::IRBuilderBase& ir, spv::BuiltIn which, uint32_t component) {
  return input(ir, Input::BuiltIn, {static_cast<uint32_t>(which), component});
}

Expr isSpecialized(llvm::IRBuilderBase& ir, vulkan::Specialization flag) {
  return input(ir, Input::Specialization, {static_cast<uint32_t>(flag)}) != 0;
}

Expr launchWord(llvm::IRBuilderBase& ir, size_t offset, unsigned width) {
  return input(ir, Input::LaunchWord, {static_cast<uint32_t>(offset)}, width);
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

void controlBarrier(llvm::IRBuilderBase& ir, spv::Scope scope) {
  instruction(spv::OpControlBarrier, ir.getVoidTy(),
              {integer(ir, 32, scope), integer(ir, 32, scope),
               integer(ir, 32, semanticsOf(llvm::AtomicOrdering::AcquireRelease))},
              false);
}

void memoryBarrier(llvm::IRBuilderBase& ir, spv::Scope scope, llvm::AtomicOrdering ordering) {
  instruction(spv::OpMemoryBarrier, ir.getVoidTy(),
              {integer(ir, 32, scope), integer(ir, 32, semanticsOf(ordering))}, false);
}

Expr addressOf(llvm::IRBuilderBase& ir, llvm::Value* pointer) {
  llvm::Type* type = ir.GetInsertBlock()->getDataLayout().getIntPtrType(pointer->getType());
  if (llvm::Operator::getOpcode(pointer) == llvm::Instruction::IntToPtr) {
    return {ir, ir.CreateZExtOrTrunc(llvm::cast<llvm::User>(pointer)->getOperand(0), type)};
  }
  return {ir, ir.CreatePtrToInt(pointer, type)};
}

llvm::Value* pointerTo(Expr address, unsigned space) {
  return address.builder().CreateIntToPtr(address.get(), address.builder().getPtrTy(space));
}

llvm::Use& pointerUse(llvm::Instruction& access) {
  return access.getOperandUse(llvm::isa<llvm::StoreInst>(access) ? 1 : 0);
}

unsigned accessedSpace(Instruction& access) {
  return pointerUse(access)->getType()->getPointerAddressSpace();
}

llvm::Type* accessedType(Instruction& access) {
  return llvm::isa<llvm::LoadInst, llvm::StoreInst>(access) ? llvm::getLoadStoreType(&access)
                                                            : access.getOperand(1)->getType();
}

Exprs operandsOf(llvm::IRBuilderBase& ir, Instruction& instruction) {
  auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  Exprs operands;
  for (llvm::Value* operand : call != nullptr ? call->args() : instruction.operands()) {
    operands.emplace_back(ir, operand);
  }
  return operands;
}

Expr pairOf(llvm::Type* type, Expr first, Expr second) {
  llvm::IRBuilderBase& ir = first.builder();
  llvm::Value* pair = ir.CreateInsertValue(llvm::UndefValue::get(type), first.get(), 0);
  return {ir, ir.CreateInsertValue(pair, second.get(), 1)};
}

bool isAccess(const llvm::Instruction& instruction) {
  return llvm::isa<llvm::LoadInst, llvm::StoreInst, llvm::AtomicRMWInst, llvm::AtomicCmpXchgInst>(
      instruction);
}

std::pair<llvm::Value*, int64_t> splitOffset(llvm::Value* address) {
  namespace match = llvm::PatternMatch;
  uint64_t offset = 0;
  llvm::Value* rest = nullptr;
  const llvm::APInt* term = nullptr;
  while (match::match(address, match::m_AddLike(match::m_Value(rest), match::m_APInt(term)))) {
    address = rest;
    offset += term->getSExtValue();
  }
  return {address, static_cast<int64_t>(offset)};
}

Expr load(Expr address, unsigned space, unsigned width) {
  llvm::IRBuilderBase& ir = address.builder();
  return {ir, ir.CreateAlignedLoad(ir.getIntNTy(width), pointerTo(address, space),
                                   llvm::Align(width / 8))};
}

void store(Expr address, unsigned space, Expr value) {
  address.builder().CreateAlignedStore(value.get(), pointerTo(address, space),
                                       llvm::Align(value.width() / 8));
}

Expr update(llvm::AtomicRMWInst::BinOp operation, Expr address, unsigned space, Expr operand) {
  return address.with(address.builder().CreateAtomicRMW(
      operation, pointerTo(address, space), operand.get(), llvm::Align(operand.width() / 8),
      llvm::AtomicOrdering::Monotonic,
      space == kBufferSpace ? llvm::SyncScope::System : llvm::SyncScope::SingleThread));
}

Expr choose(Expr condition, llvm::function_ref<Expr()> first, llvm::function_ref<Expr()> second) {
  if (const std::optional<uint64_t> known = condition.constant()) {
    return *known != 0 ? first() : second();
  }
  llvm::IRBuilderBase& ir = condition.builder();
  llvm::BasicBlock* after = cutBlock(ir);
  llvm::BranchInst* firstEnd = blockLeadingTo(after);
  llvm::BranchInst* secondEnd = blockLeadingTo(after);
  ir.CreateCondBr(condition.get(), firstEnd->getParent(), secondEnd->getParent());
  ir.SetInsertPoint(firstEnd);
  const Expr one = first();
  ir.SetInsertPoint(secondEnd);
  const Expr other = second();
  ir.SetInsertPoint(after->begin());
  if (one.get() == nullptr) {
    return {};
  }
  llvm::PHINode* result = ir.CreatePHI(one.type(), 2);
  result->addIncoming(one.get(), firstEnd->getParent());
  result->addIncoming(other.get(), secondEnd->getParent());
  return {ir, result};
}

void runIf(Expr condition, llvm::function_ref<void()> body) {
  choose(
      condition,
      [&] {
        body();
        return Expr();
      },
      [] { return Expr(); });
}

Expr repeat(Expr first, llvm::function_ref<Step(Expr)> body) {
  llvm::IRBuilderBase& ir = first.builder();
  llvm::BasicBlock* before = ir.GetInsertBlock();
  llvm::BasicBlock* after = cutBlock(ir);
  llvm::BranchInst* end = blockLeadingTo(after);
  llvm::BasicBlock* header = end->getParent();
  ir.CreateBr(header);
  ir.SetInsertPoint(end);
  llvm::PHINode* carried = ir.CreatePHI(first.type(), 2);
  carried->addIncoming(first.get(), before);
  const Step step = body({ir, carried});
  carried->addIncoming(step.next.get(), end->getParent());
  ir.CreateCondBr(step.again.get(), header, after);
  end->eraseFromParent();
  ir.SetInsertPoint(after->begin());
  return step.next;
}

bool rewrite(
    llvm::Function& function,
    llvm::function_ref<std::optional<Expr>(llvm::IRBuilderBase&, llvm::Instruction&)> lower) {
  llvm::IRBuilder<> ir(function.getContext());
  const auto all = llvm::to_vector(llvm::make_pointer_range(llvm::instructions(function)));
  bool changed = false;
  for (llvm::Instruction* instruction : llvm::reverse(all)) {
    ir.SetInsertPoint(instruction);
    if (const std::optional<Expr> value = lower(ir, *instruction)) {
      if (!instruction->use_empty()) {
        instruction->replaceAllUsesWith(value->get());
      }
      instruction->eraseFromParent();
      changed = true;
    }
  }
  return changed;
}

void refuse(std::string_view what) {
  fail(Status::UnsupportedPtx, "it cannot run on Vulkan, because {}. Use --device cpu.", what);
}

}  // namespace anywarp::compiler::spirv
