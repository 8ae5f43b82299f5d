// The types of warp code. In it, a pointer is an integer.
#pragma once

#include <llvm/Analysis/VectorUtils.h>

#include "compiler/passes/shape_rules.h"

namespace anywarp::compiler {

/// The type of one lane's value.
inline llvm::Type* laneType(llvm::Type* type) {
  return type->isPointerTy() ? llvm::Type::getIntNTy(type->getContext(), shapeBits(type)) : type;
}

/// The type of all lanes' values: a vector, or a struct of vectors.
inline llvm::Type* warpType(llvm::Type* type) {
  if (type->isStructTy()) {
    return llvm::StructType::get(type->getContext(),
                                 llvm::to_vector(llvm::map_range(type->subtypes(), warpType)));
  }
  return type->isVoidTy() ? type : llvm::FixedVectorType::get(laneType(type), kWarpSize);
}

/// In memory a vector of odd-sized integers is packed, so its elements have no addresses.
inline llvm::Type* addressableType(llvm::Type* type) {
  const unsigned bits = type->getScalarSizeInBits();
  return type->isIntOrIntVectorTy()
             ? type->getWithNewBitWidth(std::max<unsigned>(8, llvm::PowerOf2Ceil(bits)))
             : type;
}

inline llvm::Type* maskType(llvm::LLVMContext& context) {
  return warpType(llvm::Type::getInt1Ty(context));
}

/// Whether it seems to be the running lanes, which guard accesses and are split by conditions.
/// Those that are parked only gather more.
inline bool isActiveMask(const llvm::Value& value) {
  return value.getType() == maskType(value.getContext()) &&
         llvm::any_of(value.users(), [](const llvm::User* user) {
           return llvm::isa<llvm::IntrinsicInst>(user) ||
                  llvm::Operator::getOpcode(user) == llvm::Instruction::And;
         });
}

/// A constant vector of integers, each cut to the width of `element`.
inline llvm::Constant* constantVector(llvm::Type* element, llvm::ArrayRef<int64_t> values) {
  llvm::SmallVector<llvm::Constant*, kWarpSize> constants;
  for (const int64_t value : values) {
    constants.push_back(llvm::ConstantInt::getSigned(element, value, /*ImplicitTrunc=*/true));
  }
  return llvm::ConstantVector::get(constants);
}

/// 0, 1, 2 ... as a <32 x i32>.
inline llvm::Value* laneNumbers(llvm::IRBuilderBase& ir) {
  return ir.CreateStepVector(warpType(ir.getInt32Ty()));
}

inline llvm::Value* sliceLanes(llvm::IRBuilderBase& ir, llvm::Value* vector, unsigned first,
                               unsigned count) {
  return ir.CreateShuffleVector(vector, llvm::createSequentialMask(first, count, 0));
}

inline llvm::Value* joinLanes(llvm::IRBuilderBase& ir, llvm::ArrayRef<llvm::Value*> pieces) {
  return pieces.size() == 1 ? pieces[0] : llvm::concatenateVectors(ir, pieces);
}

}  // namespace anywarp::compiler
