#include "compiler/spirv/emit/emit.h"

#include "compiler/ir/validate.h"
#include "compiler/spirv/lower/cooperative_matrices.h"

namespace anywarp::compiler::spirv {
namespace {

using llvm::Instruction;

bool isWarpReduction(uint32_t op) {
  return op >= spv::OpGroupNonUniformIAdd && op <= spv::OpGroupNonUniformBitwiseXor;
}

}  // namespace

std::string Emitter::emit(const llvm::Function& kernel, const Constructs& constructs) {
  layout_ = &kernel.getDataLayout();
  declareModes();
  for (const llvm::BasicBlock& block : kernel) {
    out_.statement(spv::OpLabel, labelOf(&block));
    if (block.isEntryBlock() && shape_.localBytes != 0) {
      const Id array =
          out_.type(spv::OpTypeArray, {out_.wordType(), out_.word(shape_.localBytes / 4)});
      localArray_ = out_.value(spv::OpVariable, out_.pointerType(spv::StorageClassFunction, array),
                               spv::StorageClassFunction);
    }
    for (const Instruction& instruction : llvm::drop_end(block)) {
      const Id id = emitInstruction(instruction);
      ids_[&instruction] = id;
    }
    emitBranch(*block.getTerminator(), constructs);
  }
  for (const auto& [position, value] : phiOperands_) {
    out_.patch(position, idOf(value));
  }
  return out_.finish();
}

void Emitter::declareModes() {
  out_.executionMode(spv::ExecutionModeLocalSize, shape_.workgroup.size);
  if (shape_.workgroup.hasWarps && traits_.maximalReconvergence) {
    out_.require("SPV_KHR_maximal_reconvergence");
    out_.executionMode(spv::ExecutionModeMaximallyReconvergesKHR);
  }
  const auto declare = [&](vulkan::ByWidth offered, spv::Capability capability,
                           spv::ExecutionMode mode) {
    for (const uint32_t width : {16, 32, 64}) {
      if (offered.at(width)) {
        out_.require(capability);
        out_.executionMode(mode, width);
      }
    }
  };
  vulkan::ByWidth kept = traits_.keepsSubnormals;
  kept.f32 &= !shape_.flushesFloats;
  declare({.f32 = shape_.flushesFloats}, spv::CapabilityDenormFlushToZero,
          spv::ExecutionModeDenormFlushToZero);
  declare(kept, spv::CapabilityDenormPreserve, spv::ExecutionModeDenormPreserve);
  declare(traits_.keepsSpecialValues, spv::CapabilitySignedZeroInfNanPreserve,
          spv::ExecutionModeSignedZeroInfNanPreserve);
  declare(traits_.roundsToNearest, spv::CapabilityRoundingModeRTE,
          spv::ExecutionModeRoundingModeRTE);
}

Id Emitter::integerType(unsigned width) {
  if (width > 64) {
    throw Refusal(formatted("it computes with integers of {} bits", width));
  }
  const unsigned whole = llvm::PowerOf2Ceil(std::max(width, 8U));
  if (whole == 64) {
    out_.require(spv::CapabilityInt64);
  } else if (whole != 32) {
    out_.require(whole == 16 ? spv::CapabilityInt16 : spv::CapabilityInt8);
  }
  return out_.type(spv::OpTypeInt, {whole, 0});
}

Id Emitter::typeOf(llvm::Type* type) {
  if (type->isIntegerTy(1)) {
    return out_.type(spv::OpTypeBool);
  }
  if (type->isIntOrPtrTy() || (type->isHalfTy() && !traits_.halves) ||
      (type->isDoubleTy() && !traits_.doubles)) {
    return integerType(widthOf(type));
  }
  if (type->isFloatingPointTy()) {
    if (!type->isFloatTy()) {
      out_.require(type->isHalfTy() ? spv::CapabilityFloat16 : spv::CapabilityFloat64);
    }
    return out_.type(spv::OpTypeFloat, widthOf(type));
  }
  if (const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type)) {
    return out_.type(spv::OpTypeVector,
                     {typeOf(vector->getElementType()), vector->getNumElements()});
  }
  if (const auto* matrix = llvm::dyn_cast<llvm::TargetExtType>(type)) {
    return matrixType(*matrix);
  }
  require(type->isStructTy(), "shader IR has no other type");
  Words members;
  for (llvm::Type* member : type->subtypes()) {
    members.push_back(typeOf(member));
  }
  return out_.type(spv::OpTypeStruct, members);
}

Id Emitter::idOf(const llvm::Value* value) {
  if (const Id known = ids_.lookup(value)) {
    return known;
  }
  const Id id = constantOf(*llvm::cast<llvm::Constant>(value));
  return ids_[value] = id;
}

Id Emitter::number(unsigned width, uint64_t value) {
  return out_.constant(
      spv::OpConstant, integerType(width),
      width > 32 ? Words{llvm::Lo_32(value), llvm::Hi_32(value)} : Words{llvm::Lo_32(value)});
}

Id Emitter::constantOf(const llvm::Constant& constant) {
  const Id type = typeOf(constant.getType());
  if (llvm::isa<llvm::UndefValue>(constant)) {
    return out_.constant(spv::OpUndef, type);
  }
  if (constant.getType()->isIntegerTy(1)) {
    return out_.constant(constant.isOneValue() ? spv::OpConstantTrue : spv::OpConstantFalse, type);
  }
  if (constant.getType()->isStructTy()) {
    Words members;
    for (unsigned index = 0; index < constant.getType()->getStructNumElements(); ++index) {
      members.push_back(idOf(constant.getAggregateElement(index)));
    }
    return out_.constant(spv::OpConstantComposite, type, members);
  }
  const llvm::Value* plain = &constant;
  if (llvm::Operator::getOpcode(plain) == Instruction::IntToPtr) {
    plain = constant.getOperand(0);
  }
  uint64_t bits = 0;
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(plain)) {
    bits = real->getValue().bitcastToAPInt().getZExtValue();
  } else if (const auto* whole = llvm::dyn_cast<llvm::ConstantInt>(plain)) {
    bits = whole->getZExtValue();
  } else if (!constant.isNullValue()) {
    throw InternalError(formatted("the Vulkan back end cannot emit '{}'", describe(constant)));
  }
  Words words{llvm::Lo_32(bits), llvm::Hi_32(bits)};
  words.resize(llvm::divideCeil(widthOf(constant.getType()), 32));
  return out_.constant(spv::OpConstant, type, words);
}

Id Emitter::labelOf(const llvm::BasicBlock* block) {
  Id& id = ids_[block];
  return id = id != 0 ? id : out_.newId();
}

void Emitter::emitBranch(const Instruction& end, const Constructs& constructs) {
  const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&end);
  if (branch == nullptr) {
    out_.statement(spv::OpReturn, {});
    return;
  }
  if (const Construct construct = constructs.lookup(end.getParent());
      construct.continuing != nullptr) {
    const Id control =
        shape_.keepsLoops ? spv::LoopControlDontUnrollMask : spv::LoopControlMaskNone;
    out_.statement(spv::OpLoopMerge,
                   {labelOf(construct.merge), labelOf(construct.continuing), control});
  } else if (construct.merge != nullptr) {
    out_.statement(spv::OpSelectionMerge,
                   {labelOf(construct.merge), spv::SelectionControlMaskNone});
  }
  if (branch->isConditional()) {
    out_.statement(spv::OpBranchConditional,
                   {idOf(branch->getCondition()), labelOf(branch->getSuccessor(0)),
                    labelOf(branch->getSuccessor(1))});
  } else {
    out_.statement(spv::OpBranch, labelOf(branch->getSuccessor(0)));
  }
}

Id Emitter::emitInstruction(const Instruction& instruction) {
  const auto operand = [&](unsigned index) { return idOf(instruction.getOperand(index)); };
  const auto result = [&](spv::Op op, llvm::ArrayRef<uint32_t> operands) {
    return out_.value(op, typeOf(instruction.getType()), operands);
  };
  if (instruction.isBinaryOp()) {
    return emitBinary(instruction);
  }
  if (instruction.isCast()) {
    return emitCast(llvm::cast<llvm::CastInst>(instruction));
  }
  if (isAccess(instruction)) {
    return emitAccess(instruction);
  }
  switch (instruction.getOpcode()) {
    case Instruction::PHI: {
      const auto& phi = llvm::cast<llvm::PHINode>(instruction);
      Words operands;
      for (const auto [value, block] : llvm::zip(phi.incoming_values(), phi.blocks())) {
        phiOperands_.emplace_back(out_.position() + 3 + operands.size(), value);
        operands.append({0, labelOf(block)});
      }
      return result(spv::OpPhi, operands);
    }
    case Instruction::ICmp:
    case Instruction::FCmp:
      return emitComparison(llvm::cast<llvm::CmpInst>(instruction));
    case Instruction::FNeg:
      return uncontracted(result(spv::OpFNegate, operand(0)));
    case Instruction::Select:
      return result(spv::OpSelect, {operand(0), operand(1), operand(2)});
    case Instruction::Freeze:
      return operand(0);
    case Instruction::ExtractValue:
      return result(spv::OpCompositeExtract,
                    {operand(0), llvm::cast<llvm::ExtractValueInst>(instruction).getIndices()[0]});
    case Instruction::InsertValue:
      return result(
          spv::OpCompositeInsert,
          {operand(1), operand(0), llvm::cast<llvm::InsertValueInst>(instruction).getIndices()[0]});
    default:
      if (!shaderCodeOf(instruction)) {
        throw InternalError(
            formatted("the Vulkan back end cannot emit '{}'", describe(instruction)));
      }
      return emitCall(llvm::cast<llvm::CallInst>(instruction));
  }
}

Id Emitter::emitBuiltIn(spv::BuiltIn which, uint32_t component) {
  const bool hasAxes = which == spv::BuiltInWorkgroupId || which == spv::BuiltInNumWorkgroups ||
                       which == spv::BuiltInLocalInvocationId;
  const Id type = hasAxes ? out_.type(spv::OpTypeVector, {out_.wordType(), 3}) : out_.wordType();
  Id& variable = builtIns_[which];
  if (variable == 0) {
    variable = out_.variable(spv::StorageClassInput, type);
    out_.decorate(variable, spv::DecorationBuiltIn, static_cast<uint32_t>(which));
    if (which == spv::BuiltInSubgroupId || which == spv::BuiltInSubgroupLocalInvocationId) {
      out_.require(spv::CapabilityGroupNonUniform);
    }
  }
  const Id whole = out_.value(spv::OpLoad, type, variable);
  return hasAxes ? out_.value(spv::OpCompositeExtract, out_.wordType(), {whole, component}) : whole;
}

Id Emitter::emitCall(const llvm::CallInst& call) {
  const uint32_t code = *shaderCodeOf(call);
  if (isInput(call, Input::BuiltIn)) {
    return emitBuiltIn(static_cast<spv::BuiltIn>(constantOperand(call, 0)),
                       constantOperand(call, 1));
  }
  if (isInput(call, Input::Specialization)) {
    return out_.specializationConstant(constantOperand(call, 0), 1);
  }
  if (isInput(call, Input::PushConstant)) {
    return emitPushConstant(constantOperand(call, 0));
  }
  if (isTileAccess(call)) {
    return emitTileAccess(call);
  }
  if (call.getType()->isTargetExtTy()) {
    return emitTile(call);
  }
  Words operands;
  for (const llvm::Value* argument : call.args()) {
    operands.push_back(idOf(argument));
  }
  if (code == spv::OpExtInst) {
    operands[0] = constantOperand(call, 0);
    operands.insert(operands.begin(), out_.glslFunctions());
  } else if (code == spv::OpFmaKHR) {
    out_.require("SPV_KHR_fma");
    out_.require(spv::CapabilityFMAKHR);
  } else if (code >= spv::OpSDot && code <= spv::OpSUDot) {
    out_.require(spv::CapabilityDotProduct);
    out_.require(spv::CapabilityDotProductInput4x8BitPacked);
    operands.push_back(spv::PackedVectorFormatPackedVectorFormat4x8Bit);
  } else if (code == spv::OpReadClockKHR) {
    out_.require("SPV_KHR_shader_clock");
    out_.require(spv::CapabilityShaderClockKHR);
  } else if (code == spv::OpGroupNonUniformShuffle || code == spv::OpGroupNonUniformShuffleXor) {
    out_.require(spv::CapabilityGroupNonUniformShuffle);
  } else if (code == spv::OpGroupNonUniformBallot) {
    out_.require(spv::CapabilityGroupNonUniformBallot);
  } else if (isWarpReduction(code)) {
    out_.require(spv::CapabilityGroupNonUniformArithmetic);
    operands.insert(operands.begin() + 1, spv::GroupOperationReduce);
  }
  if (call.getType()->isVoidTy()) {
    out_.statement(static_cast<spv::Op>(code), operands);
    return 0;
  }
  const Id id = out_.value(static_cast<spv::Op>(code), typeOf(call.getType()), operands);
  // A driver that splits an exact fma in two can make one instruction of any other.
  const bool isLoose = code == spv::OpExtInst && constantOperand(call, 0) == GLSLstd450Fma &&
                       !traits_.hasFma(widthOf(call.getType()));
  return call.getType()->isFloatingPointTy() && !isLoose ? uncontracted(id) : id;
}

}  // namespace anywarp::compiler::spirv
