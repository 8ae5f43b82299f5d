#include "compiler/cpu/tune/optimistic_step.h"

#include <llvm/Analysis/ConstantFolding.h>
#include <llvm/IR/ProfDataUtils.h>

#include "compiler/cpu/block_context.h"
#include "compiler/cpu/tune/interleave_warps.h"
#include "compiler/cpu/tune/warp_cost.h"
#include "compiler/cpu/vectorize/warp_types.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/passes/block_order.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr unsigned kLargestRegion = 4000;
constexpr unsigned kLargestInterleavedRegion = 1500;
/// A version for one warp must save this share of the work to be worth its compile time.
constexpr double kLeastSaving = 0.15;

// A warp far from any edge of a large problem.
constexpr uint64_t kTypicalBlockIndex = 5;
constexpr uint64_t kTypicalBlockField = 32;
constexpr uint64_t kTypicalParameter = 4096;

/// The code from one point on, as a function with room for more warps' arguments.
llvm::Function* extractRegion(llvm::Function& step, uint32_t point) {
  llvm::SmallVector<llvm::Type*> types(step.getFunctionType()->params());
  for (unsigned i = 1; i < kMostInterleavedWarps; ++i) {
    types.append({types[kFrameArgument], types[kWarpArgument]});
  }
  llvm::Function* region = createFunction(
      *step.getParent(), llvm::FunctionType::get(step.getReturnType(), types, false), "region");
  llvm::ValueToValueMapTy map;
  for (llvm::Argument& argument : step.args()) {
    map[&argument] = region->getArg(argument.getArgNo());
  }
  map[step.getArg(kPointArgument)] = llvm::ConstantInt::get(types[kPointArgument], point);
  llvm::SmallVector<llvm::ReturnInst*> returns;
  llvm::CloneAndPruneFunctionInto(region, &step, map, /*ModuleLevelChanges=*/false, returns);
  return region;
}

bool isParameter(const Value& value) {
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&value);
  return load != nullptr &&
         blockFieldOf(*load->getPointerOperand()->stripInBoundsConstantOffsets()) ==
             offsetof(cpu::Block, parameters);
}

bool hasEffect(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::IntrinsicInst>(&instruction);
  return instruction.mayWriteToMemory() &&
         (call == nullptr || call->getIntrinsicID() != llvm::Intrinsic::prefetch);
}

/// A test that is the same for all lanes, such as one of the row, may be part of a mask too.
bool makesMask(const Instruction& test) {
  return test.getType() == maskType(test.getContext()) ||
         llvm::any_of(test.users(), llvm::IsaPred<llvm::InsertElementInst>);
}

/// Moves decisions to a region's entry, where it can still turn back.
class Assumptions {
 public:
  explicit Assumptions(llvm::Function& region) : region_(region), ir_(region.getContext()) {
    BasicBlock& entry = region.getEntryBlock();
    entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
    ir_.SetInsertPoint(entry.getTerminator());
    holds_ = ir_.getTrue();
  }

  /// A test that involves the block's index is a test of bounds, which most blocks pass whole.
  void assumeTypicalMasks() {
    for (Instruction* instruction :
         llvm::to_vector(llvm::make_pointer_range(llvm::instructions(region_)))) {
      if (!llvm::isa<llvm::ICmpInst>(instruction) || !makesMask(*instruction)) {
        continue;
      }
      Value* early = computeAtEntry(instruction);
      const Typical typical = early != nullptr ? typicalValueOf(early) : Typical{};
      if (typical.dependsOnBlock && typical.value != nullptr &&
          (typical.value->isAllOnesValue() || typical.value->isNullValue())) {
        assume(*instruction, early, typical.value);
      }
    }
  }

  /// A warp that was suspended under a mask mostly has all its lanes still.
  void assumeFullWarp() {
    for (Instruction& mask : *region_.getEntryBlock().getSingleSuccessor()) {
      if (hasEffect(mask)) {
        return;
      }
      auto* saved = llvm::isa<llvm::BitCastInst>(mask) && isActiveMask(mask)
                        ? llvm::dyn_cast<llvm::LoadInst>(mask.getOperand(0))
                        : nullptr;
      if (Value* place = saved != nullptr ? computeAtEntry(saved->getPointerOperand()) : nullptr) {
        assume(mask, ir_.CreateLoad(saved->getType(), place),
               llvm::Constant::getAllOnesValue(mask.getType()));
      }
    }
  }

  void assumeUsualBranches() {
    const BlockSet late = blocksAfterEffects();
    for (BasicBlock* block : llvm::to_vector(llvm::make_pointer_range(region_))) {
      auto* branch = llvm::dyn_cast<llvm::BranchInst>(block->getTerminator());
      uint64_t taken = 0;
      uint64_t notTaken = 0;
      if (branch == nullptr || !llvm::extractBranchWeights(*branch, taken, notTaken)) {
        continue;
      }
      const bool usual = taken > notTaken;
      if (Value* early = computeAtEntry(branch->getCondition())) {
        demand(ir_.CreateFreeze(usual ? early : ir_.CreateNot(early)));
        branch->setCondition(ir_.getInt1(usual));
      } else if (!late.contains(block)) {
        BasicBlock* rare = branch->getSuccessor(usual ? 1 : 0);
        rare->removePredecessor(block, /*KeepOneInputPHIs=*/true);
        branch->setSuccessor(usual ? 1 : 0, giveUp());
      }
    }
  }

  /// For each other branch that depends on the warp, its condition as known at the entry. None if
  /// there is one that is not known there.
  std::optional<llvm::SmallVector<Instruction*>> conditionsToAgreeOn() {
    llvm::SmallVector<Instruction*> conditions;
    for (Instruction* instruction : instructionsOfEachWarp(region_)) {
      if (!instruction->isTerminator() || givesUp(*instruction)) {
        continue;
      }
      Value* early = llvm::isa<llvm::BranchInst>(instruction)
                         ? computeAtEntry(instruction->getOperand(0))
                         : nullptr;
      if (early == nullptr) {
        return std::nullopt;
      }
      conditions.push_back(ir_.Insert(new llvm::FreezeInst(early)));
    }
    return conditions;
  }

  void demand(Value* condition) { holds_ = ir_.CreateAnd(condition, holds_); }
  llvm::IRBuilderBase& atEntry() { return ir_; }

  /// Gives up at the entry unless all that was demanded holds.
  void enforce() {
    BasicBlock& entry = region_.getEntryBlock();
    auto* test = llvm::BranchInst::Create(entry.getSingleSuccessor(), giveUp(), holds_);
    test->setMetadata(llvm::LLVMContext::MD_prof,
                      llvm::MDBuilder(ir_.getContext()).createLikelyBranchWeights());
    llvm::ReplaceInstWithInst(entry.getTerminator(), test);
  }

  static bool givesUp(const Instruction& terminator) {
    return llvm::any_of(llvm::successors(&terminator), isGivingUp);
  }

  static bool isGivingUp(const BasicBlock* block) {
    using namespace llvm::PatternMatch;
    const auto* end = llvm::dyn_cast<llvm::ReturnInst>(&block->front());
    return end != nullptr && match(end->getReturnValue(), m_SpecificInt(kAssumptionFailed));
  }

 private:
  struct Typical {
    llvm::Constant* value = nullptr;
    bool dependsOnBlock = false;
  };

  void assume(Instruction& condition, Value* early, llvm::Constant* value) {
    llvm::Type* bits = ir_.getIntNTy(value->getType()->getPrimitiveSizeInBits());
    demand(ir_.CreateICmpEQ(ir_.CreateBitCast(ir_.CreateFreeze(early), bits),
                            ir_.CreateBitCast(value, bits)));
    condition.replaceAllUsesWith(value);
  }

  BasicBlock* giveUp() {
    BasicBlock* block = BasicBlock::Create(ir_.getContext(), "give.up", &region_);
    llvm::ReturnInst::Create(ir_.getContext(), ir_.getInt32(kAssumptionFailed), block);
    return block;
  }

  BlockSet blocksAfterEffects() const {
    llvm::SetVector<const BasicBlock*> blocks;
    for (const BasicBlock& block : region_) {
      if (llvm::any_of(block, hasEffect)) {
        blocks.insert(&block);
      }
    }
    for (size_t i = 0; i < blocks.size(); ++i) {
      blocks.insert_range(llvm::successors(blocks[i]));
    }
    return BlockSet(blocks.begin(), blocks.end());
  }

  /// Null if the value depends on memory or on the path taken.
  Value* computeAtEntry(Value* value) {
    auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction == nullptr || instruction->getParent()->isEntryBlock()) {
      return value;
    }
    if (const auto known = early_.find(value); known != early_.end()) {
      return known->second;
    }
    if (!blockFieldOf(*value) && !isParameter(*value) &&
        (instruction->mayReadOrWriteMemory() || !llvm::isSafeToSpeculativelyExecute(instruction))) {
      return early_[value] = nullptr;
    }
    llvm::SmallVector<Value*> operands;
    for (Value* operand : instruction->operand_values()) {
      operands.push_back(computeAtEntry(operand));
    }
    if (llvm::is_contained(operands, nullptr)) {
      return early_[value] = nullptr;
    }
    Instruction* copy = ir_.Insert(instruction->clone());
    for (const auto [index, operand] : llvm::enumerate(operands)) {
      copy->setOperand(index, operand);
    }
    return early_[value] = copy;
  }

  Typical typicalValueOf(Value* value) {
    if (const auto known = typical_.find(value); known != typical_.end()) {
      return known->second;
    }
    const Typical typical = evaluate(value);
    return typical_[value] = typical;
  }

  Typical evaluate(Value* value) {
    if (auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
      return {constant};
    }
    const auto number = [&](uint64_t typical) {
      return value->getType()->isIntegerTy() && value->getType()->getIntegerBitWidth() >= 16
                 ? llvm::ConstantInt::get(value->getType(), typical)
                 : nullptr;
    };
    if (const auto field = blockFieldOf(*value)) {
      const bool isIndex = *field - offsetof(cpu::Block, index) < sizeof(cpu::Block::index);
      return {number(isIndex ? kTypicalBlockIndex : kTypicalBlockField), isIndex};
    }
    if (isParameter(*value) || llvm::isa<llvm::Argument>(value)) {
      return {number(llvm::isa<llvm::Argument>(value) ? 0 : kTypicalParameter)};
    }
    auto* instruction = llvm::cast<Instruction>(value);
    llvm::SmallVector<llvm::Constant*> operands;
    bool dependsOnBlock = false;
    for (Value* operand : instruction->operand_values()) {
      const Typical typical = typicalValueOf(operand);
      if (typical.value == nullptr) {
        return {};
      }
      operands.push_back(typical.value);
      dependsOnBlock |= typical.dependsOnBlock;
    }
    return {llvm::ConstantFoldInstOperands(instruction, operands, region_.getDataLayout()),
            dependsOnBlock};
  }

  llvm::Function& region_;
  llvm::IRBuilder<> ir_;
  Value* holds_ = nullptr;
  llvm::DenseMap<Value*, Value*> early_;
  llvm::DenseMap<Value*, Typical> typical_;
};

/// Unlike simplifycfg, this keeps the returns apart, so that giving up can still be recognized.
void simplify(llvm::Function& region) {
  runLlvmPasses(region, "instsimplify");
  llvm::removeUnreachableBlocks(region);
  for (BasicBlock& block : llvm::make_early_inc_range(region)) {
    llvm::MergeBlockIntoPredecessor(&block);
  }
  runLlvmPasses(region, "early-cse,instcombine<no-verify-fixpoint>,adce");
}

/// Between barriers, only atomics and calls could tell in which order warps run.
bool mayReorder(const Instruction& instruction) {
  return !instruction.isAtomic() &&
         (!llvm::isa<llvm::CallInst>(instruction) || llvm::isa<llvm::IntrinsicInst>(instruction));
}

/// Returns how many warps the region now runs.
unsigned interleaveIfUseful(llvm::Function& region, unsigned warps) {
  if (warps == 1 || region.getInstructionCount() > kLargestInterleavedRegion ||
      !llvm::all_of(llvm::instructions(region), mayReorder)) {
    return 1;
  }
  Assumptions assumptions(region);
  const auto conditions = assumptions.conditionsToAgreeOn();
  if (!conditions) {
    return 1;
  }
  const WarpCopies copies = interleaveWarps(region, warps);
  for (Instruction* condition : *conditions) {
    for (Value* other : copies.lookup(condition)) {
      assumptions.demand(assumptions.atEntry().CreateICmpEQ(condition, other));
    }
  }
  // All give up if any would.
  for (BasicBlock& block : region) {
    auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
    if (branch == nullptr || !branch->isConditional() || !Assumptions::givesUp(*branch)) {
      continue;
    }
    llvm::IRBuilder<> ir(branch);
    const auto combine =
        Assumptions::isGivingUp(branch->getSuccessor(0)) ? Instruction::Or : Instruction::And;
    for (Value* other : copies.lookup(branch->getCondition())) {
      branch->setCondition(ir.CreateBinOp(combine, branch->getCondition(), other));
    }
  }
  assumptions.enforce();
  return warps;
}

}  // namespace

std::optional<OptimisticStep> makeOptimisticStep(const Pipeline& pipeline, llvm::Function& step,
                                                 uint32_t point, unsigned vectorBytes) {
  llvm::Function* region = extractRegion(step, point);
  if (region->getInstructionCount() <= kLargestRegion) {
    const WarpCost general = estimateWarpCost(*region, vectorBytes);
    if (pipeline.enabled("assume-usual-warps")) {
      Assumptions assumptions(*region);
      assumptions.assumeFullWarp();
      assumptions.assumeTypicalMasks();
      assumptions.assumeUsualBranches();
      assumptions.enforce();
      simplify(*region);
    }
    const WarpCost usual = estimateWarpCost(*region, vectorBytes);
    const unsigned warps =
        pipeline.enabled("interleave-warps") ? interleaveIfUseful(*region, usual.warpsWanted()) : 1;
    if (warps > 1 || usual.work < (1 - kLeastSaving) * general.work) {
      return OptimisticStep{region, warps};
    }
  }
  region->eraseFromParent();
  return std::nullopt;
}

}  // namespace anywarp::compiler
