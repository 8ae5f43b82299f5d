#include "compiler/cpu/vectorize/speculate_shapes.h"

#include "compiler/passes/polling.h"
#include "compiler/passes/shape_guesses.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

constexpr size_t kLargestCopy = 1200;
/// The copies may add this many instructions, and half of the function's.
constexpr size_t kCopyAllowance = 1200;
/// Beyond this distance between neighbours, whole vectors are no cheaper than a gather.
constexpr int64_t kWidestStride = 32;

/// Code to copy: a loop, or the instructions of one block from `first` to `last`.
struct Scope {
  const llvm::Loop* loop = nullptr;
  Instruction* first = nullptr;
  Instruction* last = nullptr;

  bool contains(const Value* value) const {
    const auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction == nullptr || loop != nullptr) {
      return instruction != nullptr && loop->contains(instruction);
    }
    return instruction->getParent() == first->getParent() && !instruction->comesBefore(first);
  }
};

/// What to do before a scope's copy. Each list has operands before their users.
struct Plan {
  Scope scope;
  llvm::SetVector<Instruction*> hoisted;  // from the scope, as an origin needs them
  /// Origins are tested against their shapes. Values with no shape here are computed again.
  llvm::MapVector<Instruction*, std::optional<Shape>> rebuilt;
};

class Planner {
 public:
  explicit Planner(const LaneAnalysis& analysis) : analysis_(analysis), guesses_(analysis) {}

  std::vector<Plan> plan(size_t budget) {
    budget_ = budget;
    const BlockOrder& order = analysis_.order();
    llvm::SmallPtrSet<const llvm::Loop*, 8> copied;
    for (const llvm::Loop* loop : order.loops().getLoopsInPreorder()) {
      if (loop->isInnermost() && planLoop(*loop)) {
        copied.insert(loop);
      }
    }
    for (unsigned index = 0; index < order.size(); ++index) {
      BasicBlock& block = *order.block(index);
      if (!copied.contains(order.loops().getLoopFor(&block)) && !analysis_.hasOneLane(index)) {
        planRuns(block);
      }
    }
    return std::move(plans_);
  }

 private:
  bool isWorthGuessing(const Instruction& access) const {
    const Value* pointer = llvm::getLoadStorePointerOperand(&access);
    if (pointer == nullptr || !analysis_.shape(pointer).isVarying()) {
      return false;
    }
    const Shape& guess = guesses_.shape(pointer);
    const auto [least, greatest] = offsetRange(guess.offsets, 0, Shape::kSmallestGroup);
    return !guess.isVarying() &&
           static_cast<uint64_t>(greatest) - least < kWidestStride * Shape::kSmallestGroup;
  }

  bool planLoop(const llvm::Loop& loop) {
    llvm::SmallVector<Instruction*> instructions;
    for (BasicBlock* block : loop.blocks()) {
      llvm::append_range(instructions, llvm::make_pointer_range(*block));
    }
    return llvm::none_of(llvm::make_pointee_range(instructions), suspends) &&
           planScope({.loop = &loop}, instructions);
  }

  void planRuns(BasicBlock& block) {
    llvm::SmallVector<Instruction*> run;
    for (Instruction& instruction : block) {
      if (suspends(instruction) || instruction.isTerminator()) {
        while (!run.empty() && !isWorthGuessing(*run.back())) {
          run.pop_back();
        }
        if (!run.empty()) {
          planScope({.first = run.front(), .last = run.back()}, run);
        }
        run.clear();
      } else if (!run.empty() || isWorthGuessing(instruction)) {
        run.push_back(&instruction);
      }
    }
  }

  bool planScope(const Scope& scope, llvm::ArrayRef<Instruction*> instructions) {
    if (instructions.size() > std::min(kLargestCopy, budget_)) {
      return false;
    }
    Plan plan{scope};
    for (Instruction* access : instructions) {
      if (!isWorthGuessing(*access)) {
        continue;
      }
      Plan extended = plan;
      llvm::SmallPtrSet<Value*, 16> seen;
      if (makeShaped(llvm::getLoadStorePointerOperand(access), extended, seen)) {
        plan = std::move(extended);
      }
    }
    if (plan.rebuilt.empty()) {
      return false;
    }
    budget_ -= instructions.size();
    plans_.push_back(std::move(plan));
    return true;
  }

  /// Adds what it takes for the value to have its guessed shape in the copy.
  bool makeShaped(Value* value, Plan& plan, llvm::SmallPtrSetImpl<Value*>& seen) const {
    if (!analysis_.shape(value).isVarying() || !seen.insert(value).second) {
      return true;
    }
    auto* instruction = llvm::cast<Instruction>(value);
    const bool inside = plan.scope.contains(value);
    const auto operandsShaped = [&] {
      return llvm::all_of(instruction->operand_values(), [&](Value* operand) {
        return !llvm::isa<Instruction>(operand) || makeShaped(operand, plan, seen);
      });
    };
    if (inside && llvm::isa<llvm::PHINode>(value)) {
      return instruction->getParent() == plan.scope.loop->getHeader() && operandsShaped();
    }
    // What is computed again comes before the test, so a wrong guess must not make it trap.
    const bool repeatable =
        isArithmetic(*instruction) &&
        (!instruction->isIntDivRem() || llvm::isSafeToSpeculativelyExecute(instruction));
    if (guesses_.isOrigin(value) || (!inside && !repeatable)) {
      return hoist(value, plan) &&
             (plan.rebuilt.insert({instruction, guesses_.shape(value)}), true);
    }
    if (!operandsShaped()) {
      return false;
    }
    if (!inside) {
      plan.rebuilt.insert({instruction, std::nullopt});
    }
    return true;
  }

  static bool hoist(Value* value, Plan& plan) {
    if (!plan.scope.contains(value) || plan.hoisted.contains(llvm::cast<Instruction>(value))) {
      return true;
    }
    auto* instruction = llvm::cast<Instruction>(value);
    const bool movable =
        isArithmetic(*instruction) &&
        (plan.scope.loop == nullptr || llvm::isSafeToSpeculativelyExecute(instruction));
    return movable &&
           llvm::all_of(instruction->operand_values(),
                        [&](Value* operand) { return hoist(operand, plan); }) &&
           plan.hoisted.insert(instruction);
  }

  const LaneAnalysis& analysis_;
  ShapeGuesses guesses_;
  std::vector<Plan> plans_;
  size_t budget_ = 0;
};

/// The value of `shape` that agrees with `value` in the first lane of each group.
Value* fitToShape(llvm::IRBuilderBase& ir, Value* value, const Shape& shape) {
  llvm::SmallVector<Value*> constants;
  for (const int64_t offset : shape.offsets) {
    constants.push_back(ir.getInt64(offset));
  }
  llvm::Type* type = ir.getIntNTy(shapeBits(value->getType()));
  Value* offsets = ir.CreateTrunc(callIntrinsic(ir, Intrinsic::LaneConstant, constants), type);
  Value* bases =
      ir.CreateZExt(ir.CreateSub(ir.CreateBitOrPointerCast(value, type), offsets), ir.getInt64Ty());
  Value* base = callIntrinsic(ir, Intrinsic::GroupFirst, {bases, ir.getInt32(shape.groupLanes)});
  base = ir.CreateAnd(base, ~llvm::maskTrailingOnes<uint64_t>(shape.alignment));
  return ir.CreateBitOrPointerCast(ir.CreateAdd(ir.CreateTrunc(base, type), offsets),
                                   value->getType());
}

/// The blocks of a scope, with one way in. Values that leave them do so through phis.
struct Region {
  BasicBlock* before = nullptr;
  llvm::SmallVector<BasicBlock*> blocks;  // the entry first
};

Region isolate(const Scope& scope) {
  if (scope.loop != nullptr) {
    // An earlier copy may have split the preheader.
    BasicBlock* before =
        *llvm::find_if(llvm::predecessors(scope.loop->getHeader()),
                       [&](BasicBlock* block) { return !scope.loop->contains(block); });
    return {before, llvm::to_vector(scope.loop->blocks())};
  }
  BasicBlock* before = scope.first->getParent();
  BasicBlock* run = before->splitBasicBlock(scope.first);
  run->splitBasicBlock(scope.last->getNextNode());
  return {before, {run}};
}

void closeRun(BasicBlock& run) {
  for (Instruction& instruction : run) {
    if (instruction.isUsedOutsideOfBlock(&run)) {
      auto* phi =
          llvm::PHINode::Create(instruction.getType(), 2, "", run.getSingleSuccessor()->begin());
      instruction.replaceUsesOutsideBlock(phi, &run);
      phi->addIncoming(&instruction, &run);
    }
  }
}

void copyRegion(const Region& region, llvm::ValueToValueMapTy& map, Value* mismatch) {
  llvm::SmallVector<BasicBlock*> copies;
  for (BasicBlock* block : region.blocks) {
    copies.push_back(llvm::CloneBasicBlock(block, map, ".shaped", block->getParent()));
    map[block] = copies.back();
  }
  llvm::remapInstructionsInBlocks(copies, map);
  for (const auto [block, copy] : llvm::zip_equal(region.blocks, copies)) {
    for (BasicBlock* successor : llvm::successors(block)) {
      if (llvm::is_contained(region.blocks, successor)) {
        continue;
      }
      for (llvm::PHINode& phi : successor->phis()) {
        Value* incoming = phi.getIncomingValueForBlock(block);
        phi.addIncoming(map.count(incoming) != 0 ? static_cast<Value*>(map[incoming]) : incoming,
                        copy);
      }
    }
  }
  // A run in a loop's preheader may have split that since, so the test shows where the way in is.
  BasicBlock* before = llvm::cast<Instruction>(mismatch)->getParent();
  before->getTerminator()->eraseFromParent();
  llvm::IRBuilder<> ir(before);
  ir.CreateCondBr(mismatch, region.blocks[0], copies[0],
                  llvm::MDBuilder(ir.getContext()).createUnlikelyBranchWeights());
}

/// The test and the shaped values, for a region whose own instructions have not moved since.
Value* prepare(const Plan& plan, const Region& region, llvm::ValueToValueMapTy& map) {
  llvm::IRBuilder<> ir(region.before->getTerminator());
  llvm::SmallVector<Value*> mismatches;
  for (const auto& [value, shape] : plan.rebuilt) {
    if (shape) {
      map[value] = fitToShape(ir, value, *shape);
      mismatches.push_back(ir.CreateICmpNE(value, map[value]));
    } else {
      Instruction* copy = ir.Insert(value->clone());
      llvm::RemapInstruction(copy, map,
                             llvm::RF_NoModuleLevelChanges | llvm::RF_IgnoreMissingLocals);
      map[value] = copy;
    }
  }
  return callIntrinsic(ir, Intrinsic::AnyLane, ir.CreateOr(mismatches));
}

}  // namespace

bool speculateOnShapes(llvm::Function& function, const LaneAnalysis& analysis) {
  const std::vector<Plan> plans =
      Planner(analysis).plan(kCopyAllowance + function.getInstructionCount() / 2);
  // All tests go in before any copy, so that a value which one region passes to the test of another
  // goes through a phi like any other.
  std::vector<Region> regions;
  std::vector<llvm::ValueToValueMapTy> maps(plans.size());
  std::vector<Value*> mismatches;
  for (const auto [plan, map] : llvm::zip_equal(plans, maps)) {
    regions.push_back(isolate(plan.scope));
    for (Instruction* instruction : plan.hoisted) {
      instruction->moveBefore(regions.back().before->getTerminator()->getIterator());
    }
    mismatches.push_back(prepare(plan, regions.back(), map));
  }
  const auto all = llvm::zip_equal(plans, regions, maps, mismatches);
  for (const auto [plan, region, map, mismatch] : all) {
    if (plan.scope.loop != nullptr) {
      copyRegion(region, map, mismatch);
    }
  }
  // Users first: closing a run hides its values from the maps of later regions.
  for (const auto [plan, region, map, mismatch] : llvm::reverse(all)) {
    if (plan.scope.loop == nullptr) {
      closeRun(*region.blocks[0]);
      copyRegion(region, map, mismatch);
    }
  }
  return !plans.empty();
}

}  // namespace anywarp::compiler
