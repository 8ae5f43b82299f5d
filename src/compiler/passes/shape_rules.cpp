#include "compiler/passes/shape_rules.h"

#include <llvm/Analysis/ConstantFolding.h>

#include <bit>

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using MaybeRule = std::optional<ShapeRule>;

class Rules {
 public:
  Rules(const Instruction& instruction, llvm::ArrayRef<const Shape*> operands)
      : instruction_(instruction),
        operands_(operands),
        opcode_(instruction.getOpcode()),
        bits_(shapeBits(instruction.getType())) {
    for (const Shape* operand : operands) {
      groupLanes_ = std::min(groupLanes_, operand->groupLanes);
    }
  }

  ShapeRule choose() const {
    if (groupLanes_ == 1) {
      return {};
    }
    if (allOperands([](const Shape& shape) { return shape.isUniform(); })) {
      return {Shape::uniform(bits_ != 0 ? alignmentOf(viewsWithoutOffsets(kWarpSize)) : 0)};
    }
    if (bits_ == 0) {
      return {};
    }
    for (const auto rule : {&Rules::fold, &Rules::keepOffsets, &Rules::collapseGroups}) {
      if (MaybeRule found = (this->*rule)()) {
        return *found;
      }
    }
    return {};
  }

 private:
  bool allOperands(llvm::function_ref<bool(const Shape&)> holds) const {
    return llvm::all_of(operands_, [&](const Shape* shape) { return holds(*shape); });
  }

  unsigned operandBits(unsigned index) const {
    const unsigned bits = shapeBits(instruction_.getOperand(index)->getType());
    return bits != 0 ? bits : 64;
  }

  std::optional<uint64_t> constantOperand(unsigned index) const {
    const Shape& shape = *operands_[index];
    return shape.isConstant() && shape.isUniform() ? std::optional(shape.offsets[0]) : std::nullopt;
  }

  Shape regrouped(unsigned index) const {
    Shape view = *operands_[index];
    view.groupLanes = groupLanes_;
    return view;
  }

  llvm::SmallVector<Shape, 0> viewsWithoutOffsets(unsigned lanes) const {
    llvm::SmallVector<Shape, 0> views;
    for (unsigned i = 0; i < operands_.size(); ++i) {
      views.push_back(*viewAs(*operands_[i], lanes, {}, operandBits(i)));
    }
    return views;
  }

  /// The alignment of the instruction's result on the bases of `views`.
  unsigned alignmentOf(llvm::ArrayRef<Shape> views) const {
    const unsigned alignment = unclampedAlignmentOf(views);
    return alignment >= bits_ ? Shape::kZeroBase : alignment;
  }

  unsigned unclampedAlignmentOf(llvm::ArrayRef<Shape> views) const {
    switch (opcode_) {
      case Instruction::Add:
      case Instruction::Sub:
      case Instruction::Or:
      case Instruction::Xor:
        return std::min(views[0].alignment, views[1].alignment);
      case Instruction::And:
        if (const auto mask = constantOperand(1)) {
          return std::countr_zero(*mask & ~llvm::maskTrailingOnes<uint64_t>(views[0].alignment));
        }
        return std::max(views[0].alignment, views[1].alignment);
      case Instruction::Mul:
        return views[0].alignment + views[1].alignment;
      case Instruction::Shl:
        return views[0].alignment + std::min<uint64_t>(constantOperand(1).value_or(0), bits_);
      case Instruction::LShr:
      case Instruction::AShr:
        return views[0].alignment -
               std::min<uint64_t>(constantOperand(1).value_or(64), views[0].alignment);
      case Instruction::Select:
        return std::min(views[1].alignment, views[2].alignment);
      case Instruction::Trunc:
      case Instruction::ZExt:
      case Instruction::SExt:
      case Instruction::PtrToInt:
      case Instruction::IntToPtr:
      case Instruction::Freeze:
        return views[0].alignment;
      default:
        return 0;
    }
  }

  ShapeRule makeRule(llvm::SmallVector<Shape, 0> views, unsigned opcode,
                     llvm::function_ref<uint64_t(unsigned lane)> offset) const {
    ShapeRule rule{{groupLanes_, alignmentOf(views)}, {}, opcode};
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      rule.result.offsets[lane] = llvm::SignExtend64(offset(lane), bits_);
    }
    rule.views = std::move(views);
    return rule;
  }

  /// All operands are known in every lane, as for the lane that a shuffle reads.
  MaybeRule fold() const {
    if (!instruction_.getType()->isIntegerTy() ||
        !allOperands([](const Shape& shape) { return shape.isConstant(); }) ||
        !llvm::all_of(arithmeticOperands(instruction_),
                      [](const llvm::Value* value) { return value->getType()->isIntegerTy(); })) {
      return std::nullopt;
    }
    LaneOffsets values{};
    llvm::SmallVector<llvm::Constant*> constants;
    for (unsigned lane = 0; lane < kWarpSize; ++lane) {
      constants.clear();
      for (const llvm::Use& use : instruction_.operands()) {
        const unsigned index = use.getOperandNo();
        constants.push_back(
            index < operands_.size()
                ? llvm::ConstantInt::getSigned(use->getType(), operands_[index]->offsets[lane])
                : llvm::cast<llvm::Constant>(use));
      }
      const auto* value = llvm::dyn_cast_or_null<llvm::ConstantInt>(
          llvm::ConstantFoldInstOperands(&instruction_, constants, instruction_.getDataLayout()));
      if (value == nullptr) {
        return std::nullopt;
      }
      values[lane] = value->getSExtValue();
    }
    return ShapeRule{Shape::constant(values)};
  }

  MaybeRule keepOffsets() const {
    switch (opcode_) {
      case Instruction::Add:
      case Instruction::Sub:
        return sum(opcode_);
      case Instruction::Mul:
      case Instruction::Shl:
        return scale();
      case Instruction::Or:
        return llvm::cast<llvm::PossiblyDisjointInst>(instruction_).isDisjoint()
                   ? sum(Instruction::Add)
                   : bitwise();
      case Instruction::Xor:
        return constantOperand(1) == ~uint64_t{0} ? complement() : bitwise();
      case Instruction::And:
        return bitwise();
      case Instruction::LShr:
      case Instruction::AShr:
        return shiftRight();
      case Instruction::Trunc:
      case Instruction::ZExt:
      case Instruction::SExt:
      case Instruction::PtrToInt:
      case Instruction::IntToPtr:
      case Instruction::Freeze:
        return bits_ <= operandBits(0) ? truncate() : extend();
      case Instruction::ICmp:
        return compare();
      case Instruction::Select:
        return select();
      default:
        return std::nullopt;
    }
  }

  MaybeRule sum(unsigned opcode) const {
    const Shape left = regrouped(0);
    const Shape right = regrouped(1);
    if (left.wrap && right.wrap) {
      return std::nullopt;
    }
    const uint64_t sign = opcode == Instruction::Sub ? -1 : 1;
    ShapeRule rule = makeRule({left, right}, opcode, [&](unsigned lane) {
      return left.offsets[lane] + sign * right.offsets[lane];
    });
    rule.result.wrap = left.wrap ? left.wrap : scaled(right.wrap, sign);
    return rule;
  }

  static std::optional<Wrap> scaled(std::optional<Wrap> wrap, uint64_t factor) {
    if (wrap) {
      wrap->jump = wrap->jump * factor;
    }
    return wrap && wrap->jump != 0 ? wrap : std::nullopt;
  }

  MaybeRule scale() const {
    const auto operand = constantOperand(1);
    if (!operand || (opcode_ == Instruction::Shl && *operand >= bits_)) {
      return std::nullopt;
    }
    const uint64_t factor = opcode_ == Instruction::Shl ? uint64_t{1} << *operand : *operand;
    const Shape value = regrouped(0);
    ShapeRule rule = makeRule({value, *viewAs(*operands_[1], groupLanes_, {}, bits_)}, opcode_,
                              [&](unsigned lane) { return value.offsets[lane] * factor; });
    rule.result.wrap = scaled(value.wrap, factor);
    return rule;
  }

  /// ~(base + offset) is ~base - offset.
  MaybeRule complement() const {
    const Shape value = regrouped(0);
    ShapeRule rule =
        makeRule({value, *viewAs(*operands_[1], groupLanes_, {}, bits_)}, opcode_,
                 [&](unsigned lane) { return -static_cast<uint64_t>(value.offsets[lane]); });
    rule.result.wrap = scaled(value.wrap, -1);
    return rule;
  }

  /// Views of the first two operands that are split at the same bit.
  std::optional<llvm::SmallVector<Shape, 0>> splitBoth() const {
    const unsigned bits = operandBits(0);
    const auto leftBits = laneBits(regrouped(0), bits);
    const auto rightBits = laneBits(regrouped(1), bits);
    if (!leftBits || !rightBits) {
      return std::nullopt;
    }
    const unsigned lowBits = std::max(*leftBits, *rightBits);
    const auto left = viewSplitAt(*operands_[0], groupLanes_, lowBits, bits);
    const auto right = viewSplitAt(*operands_[1], groupLanes_, lowBits, bits);
    if (!left || !right) {
      return std::nullopt;
    }
    return {{*left, *right}};
  }

  std::optional<Shape> splitFirst() const {
    const auto lowBits = laneBits(regrouped(0), operandBits(0));
    return lowBits ? viewSplitAt(*operands_[0], groupLanes_, *lowBits, operandBits(0))
                   : std::nullopt;
  }

  MaybeRule bitwise() const {
    const auto views = splitBoth();
    if (!views) {
      return std::nullopt;
    }
    return makeRule(*views, opcode_, [&](unsigned lane) {
      const int64_t left = (*views)[0].offsets[lane];
      const int64_t right = (*views)[1].offsets[lane];
      if (opcode_ == Instruction::And) {
        return left & right;
      }
      return opcode_ == Instruction::Or ? left | right : left ^ right;
    });
  }

  MaybeRule shiftRight() const {
    const auto count = constantOperand(1);
    const auto value = splitFirst();
    if (!count || *count >= bits_ || !value) {
      return std::nullopt;
    }
    return makeRule({*value, *viewAs(*operands_[1], groupLanes_, {}, bits_)}, opcode_,
                    [&](unsigned lane) { return value->offsets[lane] >> *count; });
  }

  MaybeRule truncate() const {
    const Shape value = regrouped(0);
    if (bits_ == 1 || (value.wrap && bits_ > 32 && bits_ < 64)) {
      return std::nullopt;
    }
    ShapeRule rule = makeRule({value}, opcode_, [&](unsigned lane) { return value.offsets[lane]; });
    rule.result.wrap = bits_ == 64 ? value.wrap : std::nullopt;
    return rule;
  }

  MaybeRule extend() const {
    const auto keeping = [&](const Shape& view, unsigned opcode) {
      return makeRule({view}, opcode, [&](unsigned lane) { return view.offsets[lane]; });
    };
    if (const auto value = splitFirst()) {
      return keeping(*value, opcode_);
    }
    const unsigned bits = operandBits(0);
    const Shape value = viewFromLeast(*operands_[0], groupLanes_, bits);
    if (bits == 1 || offsetRange(value.offsets, 0, kWarpSize).first < 0) {
      return std::nullopt;
    }
    // If active lanes are not negative, the base is at worst a little below zero.
    if (opcode_ == Instruction::ZExt && instruction_.hasNonNeg()) {
      return keeping(value, Instruction::SExt);
    }
    if (bits != 32 || bits_ != 64) {
      return std::nullopt;
    }
    ShapeRule rule = keeping(value, opcode_);
    if (!value.isEqualWithin(groupLanes_)) {
      rule.result.wrap = Wrap{value.offsets, -(int64_t{1} << 32)};
    }
    return rule;
  }

  /// A comparison is uniform if the bases decide it, or if the offsets agree on it when the bases
  /// are equal, as in `threadIdx.x < 64`.
  MaybeRule compare() const {
    const auto predicate = llvm::cast<llvm::ICmpInst>(instruction_).getPredicate();
    auto views = groupLanes_ == kWarpSize ? splitBoth() : std::nullopt;
    if (!views) {
      return std::nullopt;
    }
    const auto holds = [&](unsigned lane) {
      return llvm::ICmpInst::compare(llvm::APInt(64, (*views)[0].offsets[lane]),
                                     llvm::APInt(64, (*views)[1].offsets[lane]), predicate);
    };
    for (unsigned lane = 1; lane < kWarpSize; ++lane) {
      if (holds(lane) != holds(0)) {
        return std::nullopt;
      }
    }
    // So any lane gives the answer.
    for (Shape& view : *views) {
      const int64_t first = view.offsets[0];
      for (int64_t& offset : view.offsets) {
        offset -= first;
      }
    }
    return ShapeRule{Shape::uniform(), *views, opcode_};
  }

  MaybeRule select() const {
    if (!operands_[0]->isUniform()) {
      return std::nullopt;
    }
    const Shape merged = merge(*operands_[1], *operands_[2], bits_);
    if (merged.isVarying() || merged.wrap || bits_ == 1) {
      return std::nullopt;
    }
    return ShapeRule{merged, {Shape{merged.groupLanes}, merged, merged}, opcode_};
  }

  /// Each group holds one value, as in `threadIdx.y * pitch`, so each group is a scalar operation.
  MaybeRule collapseGroups() const {
    // A group with no active lane holds garbage, and must not divide by it.
    const bool mayTrap = instruction_.isIntDivRem() && constantOperand(1).value_or(0) + 1 <= 1;
    if (bits_ == 1 || mayTrap) {
      return std::nullopt;
    }
    for (unsigned lanes = groupLanes_; lanes >= Shape::kSmallestGroup; lanes /= 2) {
      if (allOperands([&](const Shape& shape) { return shape.isEqualWithin(lanes); })) {
        auto views = viewsWithoutOffsets(lanes);
        return ShapeRule{{lanes, alignmentOf(views)}, views, opcode_};
      }
    }
    return std::nullopt;
  }

  const Instruction& instruction_;
  llvm::ArrayRef<const Shape*> operands_;
  unsigned opcode_;
  unsigned bits_;
  unsigned groupLanes_ = kWarpSize;
};

}  // namespace

bool isArithmetic(const Instruction& instruction) {
  if (const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction)) {
    return call->getCalledFunction()->isDeclaration() && call->doesNotAccessMemory() &&
           !intrinsicOf(*call) && !call->getType()->isVoidTy();
  }
  return llvm::isa<llvm::BinaryOperator, llvm::UnaryOperator, llvm::CastInst, llvm::CmpInst,
                   llvm::SelectInst, llvm::FreezeInst, llvm::ExtractValueInst,
                   llvm::InsertValueInst>(instruction);
}

llvm::User::const_op_range arithmeticOperands(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  return call != nullptr ? call->args() : instruction.operands();
}

unsigned shapeBits(const llvm::Type* type) {
  if (type->isPointerTy()) {
    return type->getPointerAddressSpace() == kSharedSpace ? 32 : 64;
  }
  return type->isIntegerTy() && type->getIntegerBitWidth() <= 64 ? type->getIntegerBitWidth() : 0;
}

ShapeRule shapeRuleFor(const Instruction& instruction, llvm::ArrayRef<const Shape*> operands) {
  return Rules(instruction, operands).choose();
}

}  // namespace anywarp::compiler
