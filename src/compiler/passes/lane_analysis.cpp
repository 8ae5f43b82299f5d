#include "compiler/passes/lane_analysis.h"

#include <llvm/Analysis/ConstantFolding.h>

#include <numeric>

#include "compiler/ir/matrix/lanes.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;

/// A value that is halved in a loop would otherwise lose one bit of alignment in each round.
constexpr unsigned kPhiChangesBeforeWidening = 4;

const Shape kVarying = Shape::varying();
const Shape kUniform = Shape::uniform();

Shape uniformIf(bool uniform) { return uniform ? kUniform : kVarying; }

Shape shapeOfConstant(const llvm::Constant& constant, const llvm::DataLayout& layout) {
  const llvm::Constant* value = &constant;
  if (constant.getType()->isPointerTy()) {
    value = llvm::ConstantFoldCastOperand(Instruction::PtrToInt, const_cast<llvm::Constant*>(value),
                                          layout.getIntPtrType(constant.getType()), layout);
  }
  const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(value);
  if (integer == nullptr || shapeBits(integer->getType()) == 0) {
    return kUniform;
  }
  LaneOffsets values;
  values.fill(integer->getSExtValue());
  return Shape::constant(values);
}

/// Lanes that all read from one group have its base. An absent lane would give zero instead.
Shape shapeOfShuffle(const llvm::CallInst& shuffle, const Shape& value, const Shape& sources) {
  if (!shuffle.hasFnAttr(kSourceIsPresent) || value.isVarying() || value.wrap ||
      !sources.isConstant()) {
    return kVarying;
  }
  const auto sourceOf = [&](unsigned lane) { return sources.offsets[lane] & (kWarpSize - 1); };
  Shape result = Shape::uniform(value.alignment);
  for (unsigned lane = 0; lane < kWarpSize; ++lane) {
    if (sourceOf(lane) / value.groupLanes != sourceOf(0) / value.groupLanes) {
      return kVarying;
    }
    result.offsets[lane] = value.offsets[sourceOf(lane)];
  }
  return result;
}

bool isUniformService(Service service) {
  return service == Service::Nanoseconds || service == Service::EnvironmentRegister;
}

}  // namespace

bool mayReadOwnMemory(const llvm::LoadInst& load) {
  const auto* generic = llvm::mdconst::extract_or_null<llvm::ConstantInt>(
      load.getModule()->getModuleFlag(kSameLocalAddresses));
  const unsigned space = load.getPointerAddressSpace();
  return generic != nullptr &&
         (space == kLocalSpace || (space == kGenericSpace && generic->isOne()));
}

LaneAnalysis::LaneAnalysis(llvm::Function& function, bool strides)
    : order_(function), schedule_(order_), strides_(strides), oneLane_(order_.size()) {
  // Optimistic at first: shapes only get worse, and lanes get parked in more places.
  for (bool changed = true; changed;) {
    changed = false;
    for (unsigned index = 0; index < order_.size(); ++index) {
      changed |= visitBlock(index);
    }
  }
}

const Shape& LaneAnalysis::shape(const llvm::Value* value) const {
  if (const Shape* known = shapes_.lookup(value)) {
    return *known;
  }
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
    assign(value, shapeOfConstant(*constant, order_.block(0)->getDataLayout()));
    return *shapes_.at(value);
  }
  return kVarying;
}

ShapeRule LaneAnalysis::rule(const Instruction& arithmetic) const {
  llvm::SmallVector<const Shape*, 4> operands;
  for (const llvm::Value* operand : arithmeticOperands(arithmetic)) {
    operands.push_back(&shape(operand));
  }
  return shapeRuleFor(arithmetic, operands);
}

/// Returns whether something changed that an earlier block may depend on.
bool LaneAnalysis::visitBlock(unsigned index) {
  const llvm::BasicBlock& block = *order_.block(index);
  oneLane_[index] = index != 0 && (oneLane_[order_.parent(index)] || selectsOneLane(block));
  bool changed = false;
  for (const Instruction& instruction : block) {
    if (const auto* phi = llvm::dyn_cast<llvm::PHINode>(&instruction)) {
      changed |= visitPhi(*phi, schedule_.joins(index));
    } else if (!instruction.getType()->isVoidTy()) {
      changed |= assign(&instruction, shapeOfResult(instruction));
    }
  }
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(block.getTerminator());
  const bool divergent = branch != nullptr && branch->isConditional() && !oneLane_[index] &&
                         !shape(branch->getCondition()).isUniform();
  return schedule_.advance(index, divergent) || changed;
}

bool LaneAnalysis::visitPhi(const llvm::PHINode& phi, bool joins) {
  std::optional<Shape> merged;
  if (const Shape* earlier = shapes_.lookup(&phi)) {
    if (earlier->isVarying()) {
      return false;
    }
    merged = *earlier;
  }
  const unsigned bits = shapeBits(phi.getType());
  for (const llvm::Value* incoming : phi.incoming_values()) {
    const bool unvisited = llvm::isa<Instruction>(incoming) && !shapes_.contains(incoming);
    if (!unvisited && !llvm::isa<llvm::UndefValue>(incoming)) {
      merged = merge(merged.value_or(shape(incoming)), shape(incoming), bits != 0 ? bits : 64);
    }
  }
  Shape result = joins ? kVarying : merged.value_or(kUniform);
  if (bits <= 1 && !result.isUniform()) {
    result = kVarying;
  } else if (result.isUniform()) {
    result = *viewAs(result, kWarpSize, {}, bits != 0 ? bits : 64);
  }
  if (phiChanges_.lookup(&phi) >= kPhiChangesBeforeWidening) {
    result.alignment = 0;
  }
  const bool changed = assign(&phi, result);
  phiChanges_[&phi] += changed;
  return changed;
}

Shape LaneAnalysis::shapeOfResult(const Instruction& instruction) const {
  if (const auto intrinsic = intrinsicOf(instruction)) {
    return shapeOfIntrinsic(instruction, *intrinsic);
  }
  if (isArithmetic(instruction)) {
    return rule(instruction).result;
  }
  if (const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction)) {
    return uniformIf(shape(load->getPointerOperand()).isUniform() && !mayReadOwnMemory(*load));
  }
  return kVarying;
}

Shape LaneAnalysis::shapeOfIntrinsic(const Instruction& call, Intrinsic intrinsic) const {
  const auto isUniform = [&](unsigned index) { return shape(call.getOperand(index)).isUniform(); };
  switch (intrinsic) {
    case Intrinsic::Lane: {
      LaneOffsets lanes;
      std::iota(lanes.begin(), lanes.end(), 0);
      return strides_ ? Shape::constant(lanes) : kVarying;
    }
    case Intrinsic::LaneConstant: {
      LaneOffsets values;
      for (unsigned lane = 0; lane < kWarpSize; ++lane) {
        values[lane] = shape(call.getOperand(lane)).offsets[0];
      }
      return Shape::constant(values);
    }
    case Intrinsic::GroupFirst:
      return {constantOperand(call, 1)};
    case Intrinsic::ThreadIndex:
    case Intrinsic::MatchAny:
      return kVarying;
    case Intrinsic::Shuffle:
      return isUniform(1) || isUniform(2)
                 ? kUniform
                 : shapeOfShuffle(llvm::cast<llvm::CallInst>(call), shape(call.getOperand(1)),
                                  shape(call.getOperand(2)));
    case Intrinsic::Service:
      return uniformIf(isUniformService(static_cast<Service>(constantOperand(call, 0))));
    case Intrinsic::IsShared:
    case Intrinsic::IsLocal:
      return uniformIf(isUniform(0));
    default:
      return uniformIf(!takesMembers(intrinsic) || isUniform(0));
  }
}

bool LaneAnalysis::selectsOneLane(const llvm::BasicBlock& block) const {
  const llvm::BasicBlock* source = block.getSinglePredecessor();
  // Lanes can leave a loop one at a time, and still arrive together.
  if (source == nullptr || order_.loops().getLoopFor(source) != order_.loops().getLoopFor(&block)) {
    return false;
  }
  const auto* branch = llvm::cast<llvm::BranchInst>(source->getTerminator());
  const auto* test =
      branch->isConditional() ? llvm::dyn_cast<llvm::ICmpInst>(branch->getCondition()) : nullptr;
  if (test == nullptr || !test->isEquality() ||
      branch->getSuccessor(test->getPredicate() == llvm::ICmpInst::ICMP_EQ ? 0 : 1) != &block) {
    return false;
  }
  const Shape& tested = shape(test->getOperand(0));
  const llvm::SmallDenseSet<int64_t, 64> distinct(tested.offsets.begin(), tested.offsets.end());
  return tested.groupLanes == kWarpSize && !tested.wrap && distinct.size() == kWarpSize &&
         shape(test->getOperand(1)).isUniform();
}

bool LaneAnalysis::assign(const llvm::Value* value, const Shape& shape) const {
  const Shape*& known = shapes_[value];
  if (known != nullptr && *known == shape) {
    return false;
  }
  if (shape.isVarying()) {
    known = &kVarying;
  } else {
    known = shape == kUniform ? &kUniform : &storage_.emplace_back(shape);
  }
  return true;
}

}  // namespace anywarp::compiler
