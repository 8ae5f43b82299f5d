#include "compiler/passes/specialize_launch.h"

#include <llvm/Analysis/ConstantFolding.h>

#include <map>
#include <set>

#include "compiler/ir/llvm_passes.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;
using Values = llvm::SetVector<const Value*>;
using InstructionFilter = llvm::function_ref<bool(const Instruction&)>;

/// A larger kernel takes too long to compile again and again.
constexpr size_t kLargestSpecialized = 40000;

std::optional<ParameterField> fieldReadBy(const Value& value) {
  using namespace llvm::PatternMatch;
  const auto* load = llvm::dyn_cast<llvm::LoadInst>(&value);
  if (load == nullptr || !load->getType()->isIntegerTy() || shapeBits(load->getType()) < 8) {
    return std::nullopt;
  }
  const Value* address = load->getPointerOperand();
  uint64_t offset = 0;
  while (intrinsicOf(*address) != Intrinsic::Parameters) {
    uint64_t step = 0;
    const Value* inner = nullptr;
    if (!match(address, m_CombineOr(m_IntToPtr(m_Value(inner)), m_PtrToInt(m_Value(inner)))) &&
        !match(address, m_Add(m_Value(inner), m_ConstantInt(step))) &&
        !match(address, m_PtrAdd(m_Value(inner), m_ConstantInt(step)))) {
      return std::nullopt;
    }
    address = inner;
    offset += step;
  }
  if (offset > UINT16_MAX) {
    return std::nullopt;
  }
  return ParameterField{static_cast<uint32_t>(offset), shapeBits(load->getType()) / 8};
}

/// The instructions that `starts` accepts, and all that they reach through those that `passes`
/// does.
Values forwardSlice(llvm::Function& kernel, InstructionFilter starts, InstructionFilter passes) {
  Values slice;
  slice.insert_range(
      llvm::make_pointer_range(llvm::make_filter_range(llvm::instructions(kernel), starts)));
  for (size_t next = 0; next < slice.size(); ++next) {
    for (const llvm::User* user : slice[next]->users()) {
      if (passes(*llvm::cast<Instruction>(user))) {
        slice.insert(user);
      }
    }
  }
  return slice;
}

bool computes(const Instruction& instruction) {
  return isArithmetic(instruction) || llvm::isa<llvm::PHINode>(instruction);
}

bool isLaunchValue(const Instruction& instruction) {
  return fieldReadBy(instruction) || intrinsicOf(instruction) == Intrinsic::BlockSize;
}

bool scales(const Instruction& instruction) {
  return instruction.getOpcode() == Instruction::Mul || instruction.isShift() ||
         instruction.isIntDivRem();
}

const Value* conditionOf(const llvm::BasicBlock& block) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  return branch != nullptr && branch->isConditional() ? branch->getCondition() : nullptr;
}

class Substitution {
 public:
  explicit Substitution(const KnownLaunch& known) : block_(known.block) {
    for (const auto& [field, value] : known.parameters) {
      values_[field] = value;
    }
  }

  /// Goes only where the decisions so far lead, so a dead decision assumes nothing.
  void decideBranches(llvm::Function& kernel) {
    llvm::SmallPtrSet<llvm::BasicBlock*, 32> reached{&kernel.getEntryBlock()};
    for (llvm::BasicBlock* block : llvm::to_vector(llvm::ReversePostOrderTraversal(&kernel))) {
      if (!reached.contains(block)) {
        continue;
      }
      for (Instruction& each : *block) {
        if (llvm::isa<llvm::SelectInst, llvm::SwitchInst>(each) ||
            (each.isTerminator() && conditionOf(*block) != nullptr)) {
          substitute(each.getOperandUse(0));
        }
      }
      llvm::ConstantFoldTerminator(block);
      reached.insert_range(llvm::successors(block));
    }
  }

  void substituteAll(llvm::Function& kernel) {
    evaluated_.clear();  // some are gone
    for (Instruction& each : llvm::instructions(kernel)) {
      if (llvm::Constant* value = isLaunchValue(each) ? evaluate(&each).value : nullptr) {
        assumed_.merge(std::set(evaluate(&each).fields));
        each.replaceAllUsesWith(value);
      }
    }
  }

  KnownLaunch assumed() const {
    KnownLaunch known{block_};
    for (const ParameterField& field : assumed_) {
      known.parameters.push_back({field, values_.at(field)});
    }
    return known;
  }

 private:
  struct Evaluated {
    llvm::Constant* value = nullptr;
    std::set<ParameterField> fields;  // that it comes from
  };

  void substitute(llvm::Use& use) {
    if (Evaluated found = evaluate(use); found.value != nullptr) {
      assumed_.merge(found.fields);
      use.set(found.value);
    }
  }

  const Evaluated& evaluate(Value* value, unsigned depth = 0) {
    const auto known = evaluated_.find(value);
    return known != evaluated_.end() ? known->second : evaluated_[value] = compute(value, depth);
  }

  Evaluated compute(Value* value, unsigned depth) {
    constexpr unsigned kLongestChain = 32;
    auto* instruction = llvm::dyn_cast<Instruction>(value);
    if (instruction == nullptr) {
      return {llvm::dyn_cast<llvm::ConstantInt>(value)};
    }
    if (intrinsicOf(*value) == Intrinsic::BlockSize) {
      return {
          llvm::ConstantInt::get(value->getType(), block_.at(constantOperand(*instruction, 0)))};
    }
    if (const auto field = fieldReadBy(*value); field && values_.contains(*field)) {
      return {llvm::ConstantInt::get(value->getType(), values_.at(*field)), {*field}};
    }
    if (depth == kLongestChain || !isArithmetic(*instruction) ||
        llvm::isa<llvm::CallInst>(instruction)) {
      return {};
    }
    Evaluated result;
    llvm::SmallVector<llvm::Constant*> operands;
    for (Value* operand : instruction->operand_values()) {
      const Evaluated& part = evaluate(operand, depth + 1);
      if (part.value == nullptr) {
        return {};
      }
      operands.push_back(part.value);
      result.fields.insert(part.fields.begin(), part.fields.end());
    }
    result.value = llvm::dyn_cast_or_null<llvm::ConstantInt>(
        llvm::ConstantFoldInstOperands(instruction, operands, instruction->getDataLayout()));
    return result;
  }

  std::array<uint32_t, 3> block_;
  std::map<ParameterField, uint64_t> values_;
  std::map<const Value*, Evaluated> evaluated_;
  std::set<ParameterField> assumed_;
};

}  // namespace

KnownLaunch specializeLaunch(llvm::Function& kernel, const KnownLaunch& known) {
  Substitution substitution(known);
  substitution.decideBranches(kernel);
  llvm::removeUnreachableBlocks(kernel);
  runLlvmPasses(kernel, "instsimplify,adce");
  substitution.substituteAll(kernel);
  const uint32_t warps =
      llvm::divideCeil(known.block[0] * known.block[1] * known.block[2], kWarpSize);
  for (llvm::CallInst* warp : callsTo(kernel, Intrinsic::Warp)) {
    warp->addRangeRetAttr({llvm::APInt(32, 0), llvm::APInt(32, warps)});
  }
  return substitution.assumed();
}

std::vector<ParameterField> steeringFields(llvm::Function& kernel) {
  Values steering;
  for (const Instruction& each : llvm::instructions(kernel)) {
    if (scales(each) || each.isBitwiseLogicOp() ||
        llvm::isa<llvm::ICmpInst, llvm::SwitchInst>(each)) {
      steering.insert_range(each.operand_values());
    }
  }
  std::set<ParameterField> fields;
  for (size_t next = 0; next < steering.size(); ++next) {
    const auto* instruction = llvm::dyn_cast<Instruction>(steering[next]);
    if (const auto field = fieldReadBy(*steering[next])) {
      fields.insert(*field);
    } else if (instruction != nullptr && instruction->getType()->isIntegerTy() &&
               computes(*instruction)) {
      steering.insert_range(instruction->operand_values());
    }
  }
  return {fields.begin(), fields.end()};
}

bool gainsFromSpecializing(llvm::Function& kernel, const LaneAnalysis& analysis) {
  if (kernel.getInstructionCount() > kLargestSpecialized) {
    return false;
  }
  const auto changesInLaunch = [](const Instruction& each) {
    return !computes(each) && !isLaunchValue(each);
  };
  const Values changing = forwardSlice(kernel, changesInLaunch, computes);
  const Values dependent = forwardSlice(kernel, isLaunchValue, computes);
  const Values ofGrid = forwardSlice(
      kernel, [](const Instruction& each) { return intrinsicOf(each) == Intrinsic::GridSize; },
      computes);
  const auto isStride = [&](const Instruction& each) {
    return scales(each) && changing.contains(&each) &&
           (each.isIntDivRem() || !analysis.shape(&each).isUniform()) &&
           llvm::any_of(each.operand_values(), [&](const Value* operand) {
             return dependent.contains(operand) && !changing.contains(operand);
           });
  };
  const auto endsLoop = [&](const llvm::BasicBlock& block) {
    const llvm::Loop* loop = analysis.order().loops().getLoopFor(&block);
    return loop != nullptr && loop->isLoopExiting(&block) &&
           dependent.contains(conditionOf(block)) && !ofGrid.contains(conditionOf(block));
  };
  return llvm::any_of(llvm::instructions(kernel), isStride) || llvm::any_of(kernel, endsLoop);
}

bool hasFixedMasks(llvm::Function& kernel, const LaneAnalysis& analysis) {
  const auto isUnknown = [](const Instruction& each) {
    return !computes(each) && intrinsicOf(each) != Intrinsic::Lane &&
           intrinsicOf(each) != Intrinsic::Warp;
  };
  const Values unknown = forwardSlice(kernel, isUnknown, computes);
  const BlockOrder& order = analysis.order();
  std::vector<bool> masked(order.size());
  size_t instructions = 0;
  for (unsigned index = 1; index < order.size(); ++index) {
    const llvm::BasicBlock* source = order.block(index)->getSinglePredecessor();
    const Value* condition = source != nullptr ? conditionOf(*source) : nullptr;
    masked[index] = masked[order.parent(index)] ||
                    (condition != nullptr && !unknown.contains(condition) &&
                     !analysis.shape(condition).isUniform() && !analysis.hasOneLane(index));
    instructions += masked[index] ? order.block(index)->size() : 0;
  }
  return 4 * instructions >= kernel.getInstructionCount();
}

}  // namespace anywarp::compiler
