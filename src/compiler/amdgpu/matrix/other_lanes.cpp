#include "compiler/amdgpu/matrix/other_lanes.h"

namespace anywarp::compiler::amdgpu {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr unsigned kDeepestArithmetic = 10;

bool isWordArithmetic(const Value* value) {
  const auto isWord = [](const Value* each) {
    return each->getType()->isIntegerTy(32) || each->getType()->isIntegerTy(64);
  };
  return llvm::isa<llvm::BinaryOperator, llvm::CastInst>(value) && isWord(value) &&
         llvm::all_of(llvm::cast<llvm::User>(value)->operand_values(), isWord);
}

bool isSum(const Instruction& instruction) {
  namespace match = llvm::PatternMatch;
  return match::match(&instruction, match::m_AddLike(match::m_Value(), match::m_Value()));
}

/// Proves that a value differs by a constant between pairs of lanes.
class DistanceProof {
 public:
  DistanceProof(const LaneAnalysis& analysis, const LaneMap& from, const LaneMap& to)
      : analysis_(analysis), from_(from), to_(to) {}

  std::optional<int64_t> of(Value* value, unsigned depth = 0) {
    if (const auto known = known_.find(value); known != known_.end()) {
      return known->second;
    }
    std::optional<int64_t> distance = byShape(analysis_.shape(value));
    if (auto* phi = llvm::dyn_cast<llvm::PHINode>(value); !distance && phi != nullptr) {
      distance = ofPhi(*phi, depth);
    } else if (!distance && isWordArithmetic(value) && depth < 2 * kDeepestArithmetic) {
      distance = ofArithmetic(*llvm::cast<Instruction>(value), depth + 1);
    }
    return known_[value] = distance;
  }

 private:
  std::optional<int64_t> byShape(const Shape& shape) const {
    const int64_t distance = shape.offsets[to_.numbers()[0]] - shape.offsets[from_.numbers()[0]];
    const bool holds =
        llvm::all_of(llvm::zip(from_.numbers(), to_.numbers()), [&](const auto& pair) {
          const auto [first, second] = pair;
          return first / shape.groupLanes == second / shape.groupLanes &&
                 shape.offsets[second] - shape.offsets[first] == distance &&
                 (!shape.wrap || shape.wrap->distances[first] == shape.wrap->distances[second]);
        });
    return holds ? std::optional(distance) : std::nullopt;
  }

  /// By induction, from the value that comes in first. After a failure nothing known is sure.
  std::optional<int64_t> ofPhi(llvm::PHINode& phi, unsigned depth) {
    const BlockOrder& order = analysis_.order();
    if (analysis_.schedule().joins(order.indexOf(phi.getParent()))) {
      return std::nullopt;
    }
    known_[&phi] = std::nullopt;
    const llvm::BasicBlock* first = *llvm::min_element(phi.blocks(), [&](auto* one, auto* other) {
      return order.indexOf(one) < order.indexOf(other);
    });
    const std::optional<int64_t> guess = of(phi.getIncomingValueForBlock(first), depth + 1);
    known_[&phi] = guess;
    if (guess && llvm::all_of(phi.incoming_values(),
                              [&](Value* each) { return of(each, depth + 1) == guess; })) {
      return guess;
    }
    for (auto& entry : known_) {
      entry.second = std::nullopt;
    }
    return std::nullopt;
  }

  std::optional<int64_t> ofArithmetic(Instruction& instruction, unsigned depth) {
    const auto first = of(instruction.getOperand(0), depth);
    const auto second = instruction.isBinaryOp() ? of(instruction.getOperand(1), depth) : 0;
    if (!first || !second) {
      return std::nullopt;
    }
    if ((first == 0 && second == 0) || isSum(instruction) ||
        llvm::isa<llvm::TruncInst>(instruction)) {
      return *first + *second;
    }
    if (instruction.isCast()) {  // nothing carries out of bits that are set with `or`
      const auto* bits = llvm::dyn_cast<llvm::PossiblyDisjointInst>(instruction.getOperand(0));
      const auto isLow = [&](Value* term) {
        return analysis_.shape(term).isConstant() &&
               llvm::isKnownNonNegative(term, instruction.getDataLayout());
      };
      const bool isExact = bits != nullptr && llvm::all_of(bits->operands(), [&](Value* term) {
                             return of(term, depth) == 0 || isLow(term);
                           });
      return isExact ? first : std::nullopt;
    }
    const auto* factor = llvm::dyn_cast<llvm::ConstantInt>(instruction.getOperand(1));
    if (factor != nullptr && instruction.getOpcode() == Instruction::Shl) {
      return static_cast<uint64_t>(*first) << factor->getZExtValue();
    }
    return factor != nullptr && instruction.getOpcode() == Instruction::Mul
               ? std::optional<int64_t>(*first * factor->getZExtValue())
               : std::nullopt;
  }

  const LaneAnalysis& analysis_;
  const LaneMap& from_;
  const LaneMap& to_;
  llvm::DenseMap<Value*, std::optional<int64_t>> known_;
};

}  // namespace

bool OtherLanes::runsWholeWarps(const llvm::BasicBlock* block) const {
  return analysis_.schedule().parked(analysis_.order().indexOf(block)).empty();
}

bool OtherLanes::isInLoop(const Value* value) const {
  const auto* instruction = llvm::dyn_cast<Instruction>(value);
  return instruction != nullptr &&
         analysis_.order().loops().getLoopFor(instruction->getParent()) != nullptr;
}

bool OtherLanes::followsFromLane(Value* value) const {
  constexpr unsigned kMostOperations = 12;
  llvm::SmallVector<Value*> left{value};
  for (unsigned operations = 0; !left.empty();) {
    Value* each = left.pop_back_val();
    if (analysis_.shape(each).isUniform() || intrinsicOf(*each) == Intrinsic::Lane) {
      continue;
    }
    if (!isWordArithmetic(each) || ++operations > kMostOperations) {
      return false;
    }
    llvm::append_range(left, llvm::cast<Instruction>(each)->operand_values());
  }
  return true;
}

std::optional<int64_t> OtherLanes::distance(Value* value, const LaneMap& from,
                                            const LaneMap& to) const {
  return from == to ? 0 : DistanceProof(analysis_, from, to).of(value);
}

Expr OtherLanes::pick(llvm::IRBuilderBase& ir, const Values& values, const Wish& wish,
                      unsigned depth) {
  if (llvm::all_equal(values) && analysis_.shape(values[0]).isUniform()) {
    return {ir, values[0]};
  }
  if (llvm::all_equal(values) && intrinsicOf(*values[0]) == Intrinsic::Lane) {
    return wish.sources.emit(ir);
  }
  if (depth < kDeepestArithmetic &&
      (llvm::any_of(
           values, [&](Value* each) { return isInLoop(each); }) ||
       llvm::all_of(values, [&](Value* each) { return followsFromLane(each); }))) {
    if (const std::optional<Expr> repeated = repeatArithmetic(ir, values, wish, depth + 1)) {
      return *repeated;
    }
    if (Value* phi = repeatPhis(values, wish, depth + 1)) {
      return {ir, phi};
    }
  }
  const auto inSource = [&](Value* value) {
    return values.size() > 1 && !llvm::all_equal(values) ? pick(ir, {value}, wish, depth)
                                                         : exchange(ir, value, wish.sources);
  };
  Expr picked = inSource(values[0]);
  for (size_t index = 1; index < values.size() && !llvm::all_equal(values); ++index) {
    picked = select(wish.choices.emit(ir) == index, inSource(values[index]), picked);
  }
  return picked;
}

std::optional<Expr> OtherLanes::repeatArithmetic(llvm::IRBuilderBase& ir, const Values& values,
                                                 const Wish& wish, unsigned depth) {
  const auto isAlike = [&](const Value* value) {
    return isWordArithmetic(value) &&
           llvm::cast<Instruction>(value)->isSameOperationAs(llvm::cast<Instruction>(values[0]));
  };
  if (!llvm::all_of(values, isAlike)) {
    return std::nullopt;
  }
  Instruction* copy = llvm::cast<Instruction>(values[0])->clone();
  for (const Value* value : values) {
    copy->andIRFlags(value);
  }
  for (llvm::Use& operand : copy->operands()) {
    const auto ofEach = [&](Value* value) {
      return llvm::cast<Instruction>(value)->getOperand(operand.getOperandNo());
    };
    operand.set(pick(ir, Values(llvm::map_range(values, ofEach)), wish, depth).get());
  }
  return Expr(ir, ir.Insert(copy));
}

Value* OtherLanes::repeatPhis(const Values& values, const Wish& wish, unsigned depth) {
  auto* first = llvm::dyn_cast<llvm::PHINode>(values[0]);
  const auto isBeside = [&](const Value* value) {
    return llvm::isa<llvm::PHINode>(value) &&
           llvm::cast<Instruction>(value)->getParent() == first->getParent();
  };
  if (first == nullptr || !llvm::all_of(values, isBeside) ||
      !llvm::all_of(first->blocks(), [&](const auto* block) { return runsWholeWarps(block); })) {
    return nullptr;
  }
  const auto [entry, isNew] = phis_.try_emplace({values, wish});
  if (isNew) {
    auto* phi = llvm::IRBuilder<>(first).CreatePHI(first->getType(), first->getNumIncomingValues());
    entry->second = phi;
    for (llvm::BasicBlock* block : first->blocks()) {
      // An edge that is not empty costs a loop a flag and a second branch.
      llvm::BasicBlock* before = block->size() == 1 ? block->getSinglePredecessor() : nullptr;
      const bool staysEmpty = before != nullptr && runsWholeWarps(before);
      llvm::IRBuilder<> ir((staysEmpty ? before : block)->getTerminator());
      const auto incoming = [&](Value* value) {
        return llvm::cast<llvm::PHINode>(value)->getIncomingValueForBlock(block);
      };
      phi->addIncoming(pick(ir, Values(llvm::map_range(values, incoming)), wish, depth).get(),
                       block);
    }
  }
  return entry->second;
}

/// As early as it can be, as LLVM does not move such an instruction out of a loop.
Expr OtherLanes::exchange(llvm::IRBuilderBase& ir, Value* value, const LaneMap& sources) {
  auto* definition = llvm::dyn_cast<Instruction>(value);
  if (definition == nullptr || !runsWholeWarps(definition->getParent())) {
    gatherWarp_(ir);
    return readLanes({ir, value}, sources);
  }
  Value*& result = exchanged_[{value, sources}];
  if (result == nullptr) {
    llvm::IRBuilder<> early(definition->getParent(),
                            definition->getInsertionPointAfterDef().value());
    gatherWarp_(early);
    result = readLanes({early, value}, sources).get();
  }
  return {ir, result};
}

}  // namespace anywarp::compiler::amdgpu
