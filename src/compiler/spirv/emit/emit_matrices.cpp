#include "compiler/spirv/emit/emit.h"
#include "compiler/spirv/lower/cooperative_matrices.h"

namespace anywarp::compiler::spirv {

// A matrix type's numbers are its rows, its columns, its use, and whether its integers have a sign.

Id Emitter::elementOf(const llvm::TargetExtType& matrix) {
  llvm::Type* scalar = matrix.getTypeParameter(0);
  if (scalar->isHalfTy()) {  // even where other halves are kept as integers
    out_.require(spv::CapabilityFloat16);
    return out_.type(spv::OpTypeFloat, widthOf(scalar));
  }
  const Id plain = typeOf(scalar);
  return matrix.getIntParameter(3) != 0 ? out_.type(spv::OpTypeInt, {widthOf(scalar), 1}) : plain;
}

Id Emitter::matrixType(const llvm::TargetExtType& type) {
  out_.require("SPV_KHR_cooperative_matrix");
  out_.require(spv::CapabilityCooperativeMatrixKHR);
  return out_.type(
      spv::OpTypeCooperativeMatrixKHR,
      {elementOf(type), out_.word(spv::ScopeSubgroup), out_.word(type.getIntParameter(0)),
       out_.word(type.getIntParameter(1)), out_.word(type.getIntParameter(2))});
}

Id Emitter::emitTileAccess(const llvm::CallInst& access) {
  const uint32_t bytes = wordBytesOf(access);
  llvm::Type* word = llvm::FixedVectorType::get(llvm::Type::getInt32Ty(access.getContext()),
                                                bytes / sizeof(uint32_t));
  const llvm::Value* pointer = access.getOperand(0);
  const bool inBuffer = accessedSpace(access) == kBufferSpace;
  Words operands{inBuffer ? pointerIntoBlock(pointer, word, false) : pointerFor(pointer, word)};
  for (const llvm::Value* operand : llvm::drop_end(llvm::drop_begin(access.args()))) {
    operands.push_back(idOf(operand));
  }
  operands.append({spv::MemoryAccessAlignedMask | spv::MemoryAccessNonPrivatePointerMask, bytes});
  if (access.getType()->isVoidTy()) {
    out_.statement(spv::OpCooperativeMatrixStoreKHR, operands);
    return 0;
  }
  return out_.value(spv::OpCooperativeMatrixLoadKHR, typeOf(access.getType()), operands);
}

Id Emitter::emitTile(const llvm::CallInst& call) {
  const Id type = typeOf(call.getType());
  if (shaderCodeOf(call) == spv::OpCooperativeMatrixMulAddKHR) {
    return out_.value(spv::OpCooperativeMatrixMulAddKHR, type,
                      {idOf(call.getOperand(0)), idOf(call.getOperand(1)), idOf(call.getOperand(2)),
                       constantOperand(call, 3)});
  }
  const auto& matrix = llvm::cast<llvm::TargetExtType>(*call.getType());
  return out_.value(spv::OpCompositeConstruct, type,
                    out_.constant(spv::OpConstantNull, elementOf(matrix)));
}

}  // namespace anywarp::compiler::spirv
