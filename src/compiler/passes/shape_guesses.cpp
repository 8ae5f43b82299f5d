#include "compiler/passes/shape_guesses.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;

/// Sizes and pitches tend to be multiples of this power of two.
constexpr unsigned kLikelyAlignment = 8;

Shape withoutWrap(Shape shape) {
  shape.wrap.reset();
  return shape;
}

/// The shape of a value that is one of two, where the one that differs by lane is the usual one.
Shape usualOf(const Shape& first, const Shape& second, unsigned bits) {
  if (first.isVarying() || second.isVarying()) {
    return Shape::varying();
  }
  const Shape merged = merge(withoutWrap(first), withoutWrap(second), bits);
  if (!merged.isVarying() && merged.groupLanes == std::min(first.groupLanes, second.groupLanes)) {
    return merged;
  }
  if (first.isUniform() || second.isUniform()) {
    return withoutWrap(first.isUniform() ? second : first);
  }
  return merged;
}

}  // namespace

ShapeGuesses::ShapeGuesses(const LaneAnalysis& analysis) : analysis_(analysis) {
  const BlockOrder& order = analysis.order();
  // A second round lets each loop's phis see what comes round the back edge.
  for (unsigned round = 0; round < 2; ++round) {
    for (unsigned index = 0; index < order.size(); ++index) {
      for (const Instruction& instruction : *order.block(index)) {
        if (shapeBits(instruction.getType()) > 1 && analysis.shape(&instruction).isVarying()) {
          visit(instruction);
        }
      }
    }
    seenAll_ = true;
  }
}

const Shape& ShapeGuesses::shape(const llvm::Value* value) const {
  const auto guess = guesses_.find(value);
  return guess != guesses_.end() ? guess->second : analysis_.shape(value);
}

void ShapeGuesses::visit(const Instruction& instruction) {
  Shape guess;
  bool isOrigin = true;
  if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
    guess = guessPhi(*phi);
  } else if (isArithmetic(instruction)) {
    llvm::SmallVector<const Shape*, 4> operands;
    for (const llvm::Value* operand : arithmeticOperands(instruction)) {
      operands.push_back(&shape(operand));
    }
    guess = shapeRuleFor(instruction, operands).result;
    isOrigin = guess.isVarying();
    guess = isOrigin ? guessArithmetic(instruction) : guess;
  } else if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    guess = shape(load->getPointerOperand()).isUniform() ? Shape::uniform() : guess;
    isOrigin = false;
  }
  guesses_.erase(&instruction);
  origins_.erase(&instruction);
  if (!guess.isVarying()) {
    guesses_[&instruction] = guess;
    if (isOrigin) {
      origins_.insert(&instruction);
    }
  }
}

Shape ShapeGuesses::guessPhi(const llvm::PHINode& phi) const {
  const BlockOrder& order = analysis_.order();
  std::optional<Shape> merged;
  for (const auto [block, incoming] : llvm::zip_equal(phi.blocks(), phi.incoming_values())) {
    const bool known = seenAll_ || order.indexOf(block) < order.indexOf(phi.getParent());
    if (known && !llvm::isa<llvm::UndefValue>(incoming)) {
      const Shape own = withoutWrap(shape(incoming));
      merged = merge(merged.value_or(own), own, shapeBits(phi.getType()));
    }
  }
  return merged.value_or(Shape::varying());
}

Shape ShapeGuesses::guessArithmetic(const Instruction& instruction) const {
  using namespace llvm::PatternMatch;
  const unsigned bits = shapeBits(instruction.getType());
  const auto operand = [&](unsigned index) -> const Shape& {
    return shape(instruction.getOperand(index));
  };
  if (llvm::isa<llvm::SelectInst>(instruction)) {
    // A choice between two constants is a comparison's result, and no index.
    return operand(1).isUniform() && operand(2).isUniform() ? Shape::varying()
                                                            : usualOf(operand(1), operand(2), bits);
  }
  if (llvm::isa<llvm::MinMaxIntrinsic>(instruction)) {
    return usualOf(operand(0), operand(1), bits);
  }
  if (!instruction.isBinaryOp() || operand(0).isVarying() || operand(1).isVarying()) {
    return Shape::varying();
  }
  const bool leftIsIndex = operand(1).isUniform();
  Shape index = withoutWrap(operand(leftIsIndex ? 0 : 1));
  const Shape& other = operand(leftIsIndex ? 1 : 0);
  const auto [least, greatest] = offsetRange(index.offsets, 0, kWarpSize);
  const bool isLarge =
      other.isUniform() && (!other.isConstant() || other.offsets[0] > 2 * (greatest - least));
  if (instruction.isIntDivRem() && leftIsIndex && isLarge) {
    const bool divides = match(&instruction, m_IDiv(m_Value(), m_Value()));
    index.alignment = 0;
    return divides ? Shape{index.groupLanes} : index;
  }
  if (instruction.getOpcode() == Instruction::And && other.isUniform() && !other.isConstant()) {
    index.alignment = std::min(index.alignment, kLikelyAlignment);
    return index;
  }
  // Bitwise rules need an aligned base.
  Shape aligned = withoutWrap(operand(0));
  aligned.alignment = std::max(aligned.alignment, kLikelyAlignment);
  Shape guess = shapeRuleFor(instruction, {&aligned, &operand(1)}).result;
  guess.alignment = guess.isConstant() ? guess.alignment : 0;
  return guess;
}

}  // namespace anywarp::compiler
