#include "compiler/cpu/vectorize/widen.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

/// The instruction again, on scalars or vectors. It has no flags: they need not hold for a base, or
/// in an inactive lane.
Value* rebuild(llvm::IRBuilderBase& ir, const Instruction& original, unsigned opcode,
               llvm::ArrayRef<Value*> operands, llvm::Type* type) {
  if (Instruction::isBinaryOp(opcode) || Instruction::isUnaryOp(opcode)) {
    return ir.CreateNAryOp(opcode, operands);
  }
  switch (opcode) {
    case Instruction::PtrToInt:
    case Instruction::IntToPtr:
      return ir.CreateZExtOrTrunc(operands[0], type);
    case Instruction::ICmp:
    case Instruction::FCmp:
      return ir.CreateCmp(llvm::cast<llvm::CmpInst>(original).getPredicate(), operands[0],
                          operands[1]);
    case Instruction::Select:
      return ir.CreateSelect(operands[0], operands[1], operands[2]);
    case Instruction::Freeze:
      return ir.CreateFreeze(operands[0]);
    case Instruction::ExtractValue:
      return ir.CreateExtractValue(operands[0],
                                   llvm::cast<llvm::ExtractValueInst>(original).getIndices());
    case Instruction::InsertValue:
      return ir.CreateInsertValue(operands[0], operands[1],
                                  llvm::cast<llvm::InsertValueInst>(original).getIndices());
    case Instruction::Call:
      return ir.CreateIntrinsic(type, llvm::cast<llvm::CallInst>(original).getIntrinsicID(),
                                operands);
    default:
      return ir.CreateCast(static_cast<Instruction::CastOps>(opcode), operands[0], type);
  }
}

/// The name of the operation, if the instruction calls one that the target has taken over.
std::optional<llvm::StringRef> nativeOperation(const Instruction& instruction) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  llvm::StringRef name = call != nullptr ? call->getCalledFunction()->getName() : "";
  return name.consume_front(kOperationPrefix) ? std::optional(name) : std::nullopt;
}

/// Processors have no vector division of integers, but a double holds a 32-bit quotient exactly.
Value* divideAsDoubles(llvm::IRBuilderBase& ir, const Instruction& original, Value* dividend,
                       Value* divisor) {
  const unsigned opcode = original.getOpcode();
  const bool isSigned = opcode == Instruction::SDiv || opcode == Instruction::SRem;
  llvm::Type* real =
      warpType(original.getType()->getIntegerBitWidth() <= 16 ? ir.getFloatTy() : ir.getDoubleTy());
  const auto toReal = isSigned ? Instruction::SIToFP : Instruction::UIToFP;
  Value* ratio =
      ir.CreateFDiv(ir.CreateCast(toReal, dividend, real), ir.CreateCast(toReal, divisor, real));
  Value* quotient = ir.CreateCast(isSigned ? Instruction::FPToSI : Instruction::FPToUI, ratio,
                                  dividend->getType());
  if (opcode == Instruction::SDiv || opcode == Instruction::UDiv) {
    return quotient;
  }
  return ir.CreateSub(dividend, ir.CreateMul(quotient, divisor));
}

bool keepsScalarOperand(WarpBuilder& warp, const Instruction& instruction, const llvm::Use& use) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
  if (call != nullptr) {
    return llvm::isVectorIntrinsicWithScalarOpAtArg(call->getIntrinsicID(), use.getOperandNo(),
                                                    nullptr);
  }
  return llvm::isa<llvm::SelectInst>(instruction) && use.getOperandNo() == 0 &&
         warp.values.isUniform(use);
}

Value* computeVector(WarpBuilder& warp, Instruction& instruction) {
  WarpBuilder::Results operands;
  for (const llvm::Use& use : arithmeticOperands(instruction)) {
    operands.push_back(keepsScalarOperand(warp, instruction, use) ? warp.values.scalar(use)
                                                                  : warp.values.vector(use));
  }
  if (const auto operation = nativeOperation(instruction)) {
    return warp.target.emitNative(warp.ir, *operation, operands);
  }
  if (llvm::isa<llvm::SelectInst>(instruction)) {
    return warp.blend(operands[0], operands[1], operands[2]);
  }
  llvm::Type* type = instruction.getType();
  if (instruction.isIntDivRem() && !llvm::isSafeToSpeculativelyExecute(&instruction)) {
    if (type->getIntegerBitWidth() <= 32) {
      return divideAsDoubles(warp.ir, instruction, operands[0], operands[1]);
    }
    return warp.forEachLane(operands, [&](llvm::ArrayRef<Value*> lane) -> WarpBuilder::Results {
      return {rebuild(warp.ir, instruction, instruction.getOpcode(), lane, type)};
    })[0];
  }
  return rebuild(warp.ir, instruction, instruction.getOpcode(), operands, warpType(type));
}

Value* computeScalar(WarpBuilder& warp, Instruction& instruction) {
  if (nativeOperation(instruction)) {
    return warp.ir.CreateExtractElement(computeVector(warp, instruction), uint64_t{0});
  }
  WarpBuilder::Results operands;
  for (Value* operand : arithmeticOperands(instruction)) {
    operands.push_back(warp.values.scalar(operand));
  }
  return rebuild(warp.ir, instruction, instruction.getOpcode(), operands,
                 laneType(instruction.getType()));
}

Value* computeHeadroom(WarpBuilder& warp, Instruction& instruction, const ShapeRule& rule,
                       unsigned lane) {
  for (Value* operand : arithmeticOperands(instruction)) {
    if (warp.values.shape(operand).wrap) {
      return warp.values.headroom(operand, lane);
    }
  }
  const uint32_t greatest = rule.opcode == Instruction::SExt ? INT32_MAX : UINT32_MAX;
  return warp.ir.CreateSub(warp.ir.getInt32(greatest),
                           warp.values.base(instruction.getOperand(0), rule.views[0], lane));
}

LaneValues::Parts computeBases(WarpBuilder& warp, Instruction& instruction, const ShapeRule& rule) {
  LaneValues::Parts parts;
  for (unsigned lane = 0; lane < kWarpSize; lane += rule.result.groupLanes) {
    WarpBuilder::Results bases;
    for (const auto [operand, view] :
         llvm::zip_equal(arithmeticOperands(instruction), rule.views)) {
      bases.push_back(warp.values.base(operand, view, lane));
    }
    parts.push_back(
        rebuild(warp.ir, instruction, rule.opcode, bases, laneType(instruction.getType())));
  }
  for (unsigned lane = 0; rule.result.wrap && lane < kWarpSize; lane += rule.result.groupLanes) {
    parts.push_back(computeHeadroom(warp, instruction, rule, lane));
  }
  return parts;
}

}  // namespace

void widenArithmetic(WarpBuilder& warp, Instruction& instruction) {
  const Shape& shape = warp.values.shape(&instruction);
  if (shape.isConstant()) {
    return;
  }
  if (shape.isVarying()) {
    warp.values.define(&instruction, {computeVector(warp, instruction)});
    return;
  }
  const ShapeRule rule = warp.analysis.rule(instruction);
  warp.values.define(&instruction, rule.views.empty()
                                       ? LaneValues::Parts{computeScalar(warp, instruction)}
                                       : computeBases(warp, instruction, rule));
}

}  // namespace anywarp::compiler
