#include "compiler/cpu/resume/resume_lanes.h"

#include <llvm/Linker/Linker.h>

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/thread_form.h"
#include "compiler/cpu/vectorize/warp_types.h"
#include "compiler/ir/pipeline.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr const char* kResumeSymbol = "anywarp.resume";

/// Most kernels never bail out, so more instructions than these are compiled in haste.
constexpr unsigned kLargestOptimizedLane = 1000;

/// What an instruction that only warp code has means for one lane. Null for any other.
Value* forOneLane(llvm::CallInst& call, const Target& target) {
  llvm::IRBuilder<> ir(&call);
  const llvm::Function& callee = *call.getCalledFunction();
  if (llvm::StringRef name = callee.getName();
      callee.isDeclaration() && name.consume_front(kOperationPrefix)) {
    llvm::SmallVector<Value*> operands;
    for (Value* operand : call.args()) {
      operands.push_back(ir.CreateVectorSplat(kWarpSize, operand));
    }
    return ir.CreateExtractElement(target.emitNative(ir, name, operands), uint64_t{0});
  }
  switch (intrinsicOf(call).value_or(Intrinsic::Exit)) {
    case Intrinsic::GroupFirst:
      return call.getOperand(0);
    case Intrinsic::LaneConstant: {
      const auto constants =
          llvm::to_vector(llvm::map_range(call.args(), llvm::CastTo<llvm::Constant>));
      return ir.CreateExtractElement(llvm::ConstantVector::get(constants),
                                     callIntrinsic(ir, Intrinsic::Lane));
    }
    case Intrinsic::LocalBase: {
      // The kernel's own is among the values that a lane takes over.
      llvm::AllocaInst* memory =
          ir.CreateAlloca(llvm::ArrayType::get(ir.getInt8Ty(), constantOperand(call, 0)));
      memory->setAlignment(llvm::Align(kFrameHeaderBytes));
      return ir.CreatePtrToInt(memory, call.getType());
    }
    default:
      return nullptr;
  }
}

void lowerWarpCalls(llvm::Function& function, const Target& target) {
  for (llvm::CallInst* prefetch : callsTo(function, Intrinsic::Prefetch)) {
    prefetch->eraseFromParent();
  }
  for (Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    if (Value* result = call != nullptr ? forOneLane(*call, target) : nullptr) {
      call->replaceAllUsesWith(result);
      call->eraseFromParent();
    }
  }
}

Value* readValue(llvm::IRBuilderBase& ir, llvm::Type* type, const BailoutPlan::Slots& slots,
                 Value* state, Value* lane) {
  Value* whole = llvm::PoisonValue::get(type);
  for (const auto [index, slot] : llvm::enumerate(slots)) {
    llvm::Type* fieldType = type->isStructTy() ? type->getStructElementType(index) : type;
    Value* place = ir.CreateGEP(slot.element, ir.CreatePtrAdd(state, ir.getInt64(slot.offset)),
                                slot.uniform ? ir.getInt32(0) : lane);
    Value* field = ir.CreateTrunc(ir.CreateAlignedLoad(slot.element, place, llvm::Align(1)),
                                  laneType(fieldType));
    field = fieldType->isPointerTy() ? ir.CreateIntToPtr(field, fieldType) : field;
    whole = type->isStructTy() ? ir.CreateInsertValue(whole, field, index) : field;
  }
  return whole;
}

/// Replaces the kernel's start by a jump to the lane's resume point, with its values in variables.
void enterAtPoints(llvm::Function& entry, const BailoutPlan& plan,
                   llvm::ArrayRef<BasicBlock*> starts,
                   llvm::ArrayRef<llvm::AllocaInst*> variables) {
  BasicBlock& dispatch = entry.getEntryBlock();
  dispatch.splitBasicBlock(dispatch.getFirstNonPHIOrDbgOrAlloca());
  dispatch.getTerminator()->eraseFromParent();
  llvm::IRBuilder<> ir(&dispatch);
  Value* state = callDevice(ir, offsetof(cpu::Callbacks, bailoutState), ir.getPtrTy(), {});
  Value* lane = ir.CreateURem(entry.getArg(kThreadArgument), ir.getInt32(kWarpSize));
  for (const auto [slots, variable] :
       llvm::zip_equal(llvm::make_second_range(plan.slots()), variables)) {
    ir.CreateStore(readValue(ir, variable->getAllocatedType(), slots, state, lane), variable);
  }
  llvm::SwitchInst* jump = ir.CreateSwitch(
      callDevice(ir, offsetof(cpu::Callbacks, resumePoint), ir.getInt32Ty(), {}), starts[0]);
  for (const auto [point, start] :
       llvm::zip_equal(llvm::make_second_range(plan.points()), starts)) {
    jump->addCase(ir.getInt32(point.number), start);
  }
  llvm::EliminateUnreachableBlocks(entry);
  promoteVariables(entry);
}

}  // namespace

std::unique_ptr<llvm::Module> makeResumedLane(llvm::Function& kernel, const BailoutPlan& plan,
                                              const Target& target) {
  llvm::ValueToValueMapTy copies;
  std::unique_ptr<llvm::Module> module = llvm::CloneModule(*kernel.getParent(), copies);
  llvm::SmallVector<BasicBlock*> starts;
  for (Instruction* original : llvm::make_first_range(plan.points())) {
    auto* start = llvm::cast<Instruction>(copies[original]);
    starts.push_back(start->getParent()->splitBasicBlock(start, "resume"));
  }
  llvm::SmallVector<llvm::AllocaInst*> variables;
  for (Value* original : llvm::make_first_range(plan.slots())) {
    variables.push_back(llvm::DemoteRegToStack(*llvm::cast<Instruction>(copies[original])));
  }
  for (llvm::Function* function : definedFunctions(*module)) {
    lowerWarpCalls(*function, target);
    takeTurnsAtVolatileAccesses(*function);
  }
  llvm::Function* entry = makeThreadForm(*llvm::cast<llvm::Function>(copies[&kernel]));
  enterAtPoints(*entry, plan, starts, variables);
  entry->setName(kResumeSymbol);
  entry->setLinkage(llvm::Function::ExternalLinkage);
  return module;
}

llvm::Function* linkResumedLane(llvm::Module& module, std::unique_ptr<llvm::Module> lane) {
  if (lane->getInstructionCount() > kLargestOptimizedLane) {
    for (llvm::Function* function : definedFunctions(*lane)) {
      function->addFnAttr(llvm::Attribute::NoInline);
      function->addFnAttr(llvm::Attribute::OptimizeNone);
    }
  }
  const bool failed = llvm::Linker::linkModules(module, std::move(lane));
  require(!failed, "a kernel links with the code for its lanes");
  llvm::Function* entry = module.getFunction(kResumeSymbol);
  entry->setLinkage(llvm::Function::InternalLinkage);
  return entry;
}

}  // namespace anywarp::compiler
