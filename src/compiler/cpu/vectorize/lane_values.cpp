#include "compiler/cpu/vectorize/lane_values.h"

namespace anywarp::compiler {

using llvm::Value;

llvm::SmallVector<llvm::Type*, 2> LaneValues::partTypes(llvm::Type* type, const Shape& shape) {
  if (shape.isVarying()) {
    return {warpType(type)};
  }
  llvm::SmallVector<llvm::Type*, 2> types(shape.groupCount(), laneType(type));
  if (shape.wrap) {
    types.append(shape.groupCount(), llvm::Type::getInt32Ty(type->getContext()));
  }
  return types;
}

LaneValues::Parts LaneValues::parts(Value* value, const Shape& view) {
  if (view.isVarying()) {
    return {vector(value)};
  }
  Parts result;
  for (unsigned lane = 0; lane < kWarpSize; lane += view.groupLanes) {
    result.push_back(base(value, view, lane));
  }
  for (unsigned lane = 0; view.wrap && lane < kWarpSize; lane += view.groupLanes) {
    result.push_back(headroom(value, lane));
  }
  return result;
}

Value* LaneValues::vector(Value* value) {
  if (shape(value).isVarying()) {
    return parts_.at(value)[0];
  }
  const std::pair<const Value*, llvm::BasicBlock*> key{value, ir_.GetInsertBlock()};
  if (Value* known = built_.lookup(key)) {
    return known;
  }
  return built_[key] = build(value);
}

Value* LaneValues::scalar(Value* uniform) {
  require(isUniform(uniform), "only a uniform value is one scalar");
  return base(uniform, Shape::uniform(), 0);
}

Value* LaneValues::base(Value* value, const Shape& view, unsigned lane) {
  Value* own = ownBase(value, lane);
  const int64_t moved = static_cast<uint64_t>(shape(value).offsets[lane]) - view.offsets[lane];
  if (moved == 0) {
    return own;
  }
  return ir_.CreateAdd(own,
                       llvm::ConstantInt::getSigned(own->getType(), moved, /*ImplicitTrunc=*/true));
}

Value* LaneValues::headroom(Value* value, unsigned lane) {
  const Shape& own = shape(value);
  return own.wrap ? parts_.at(value)[own.groupCount() + lane / own.groupLanes] : ir_.getInt32(-1);
}

Value* LaneValues::staysBelowWrap(Value* value) {
  const Shape& own = shape(value);
  llvm::SmallVector<Value*> tests;
  for (unsigned lane = 0; lane < kWarpSize; lane += own.groupLanes) {
    const int64_t farthest = offsetRange(own.wrap->distances, lane, own.groupLanes).second;
    tests.push_back(ir_.CreateICmpUGE(headroom(value, lane), ir_.getInt32(farthest)));
  }
  return ir_.CreateAnd(tests);
}

Value* LaneValues::splat(Value* scalar) {
  if (!scalar->getType()->isStructTy()) {
    return ir_.CreateVectorSplat(kWarpSize, scalar);
  }
  Value* result = llvm::PoisonValue::get(warpType(scalar->getType()));
  for (unsigned i = 0; i < scalar->getType()->getStructNumElements(); ++i) {
    result = ir_.CreateInsertValue(result, splat(ir_.CreateExtractValue(scalar, i)), i);
  }
  return result;
}

Value* LaneValues::ownBase(Value* value, unsigned lane) {
  const Shape& own = shape(value);
  llvm::Type* type = laneType(value->getType());
  if (own.alignment == Shape::kZeroBase) {
    return llvm::Constant::getNullValue(type);
  }
  if (llvm::isa<llvm::UndefValue>(value)) {
    // Some arbitrary value that stays the same: a lane that does not use it must not be harmed.
    return llvm::Constant::getNullValue(type);
  }
  return llvm::isa<llvm::Constant>(value) ? value : parts_.at(value)[lane / own.groupLanes];
}

Value* LaneValues::spread(llvm::ArrayRef<Value*> groups) {
  if (llvm::all_equal(groups)) {
    return splat(groups[0]);
  }
  llvm::SmallVector<Value*> pieces;
  for (Value* group : groups) {
    pieces.push_back(ir_.CreateVectorSplat(kWarpSize / groups.size(), group));
  }
  return joinLanes(ir_, pieces);
}

Value* LaneValues::build(Value* value) {
  const Shape& own = shape(value);
  const Parts all = parts(value, own);
  Value* result = spread(llvm::ArrayRef(all).take_front(own.groupCount()));
  if (own.offsets != LaneOffsets{}) {
    result = ir_.CreateAdd(result, constantVector(laneType(value->getType()), own.offsets));
  }
  if (own.wrap) {
    Value* past = ir_.CreateICmpUGT(constantVector(ir_.getInt32Ty(), own.wrap->distances),
                                    spread(llvm::ArrayRef(all).drop_front(own.groupCount())));
    Value* jump = llvm::ConstantInt::getSigned(result->getType(), own.wrap->jump);
    result = ir_.CreateSelect(past, ir_.CreateAdd(result, jump), result);
  }
  return result;
}

}  // namespace anywarp::compiler
