#include "compiler/ir/matrix/split_factors.h"

#include "compiler/ir/numeric/formats.h"

namespace anywarp::compiler {
namespace {

using llvm::Value;

Value* shortened(llvm::IRBuilderBase& ir, Value* value, bool rounds) {
  Value* bits = ir.CreateBitCast(value, value->getType()->getWithNewType(ir.getInt32Ty()));
  if (rounds) {
    bits = ir.CreateAdd(bits, llvm::ConstantInt::get(bits->getType(), kTf32HalfUnit));
  }
  return ir.CreateBitCast(ir.CreateAnd(bits, kTf32Mask), value->getType());
}

struct Parts {
  Value* head;
  Value* tail;
};

Parts partsOf(llvm::IRBuilderBase& ir, Value* factor, FactorSplit split) {
  Value* head = shortened(ir, factor, split.roundsHead);
  Value* rest = ir.CreateFSub(factor, head);
  Value* tail = shortened(ir, rest, split.roundsTail);
  // Rounding makes zero of a NaN whose upper bits are all set. A truncated head keeps that NaN.
  if (split.roundsHead && split.roundsTail) {
    tail = ir.CreateSelect(ir.CreateFCmpUNO(rest, rest), rest, tail);
  }
  return {head, tail};
}

}  // namespace

SplitTerms splitTermsOfA(llvm::IRBuilderBase& ir, Value* factor, FactorSplit split) {
  const auto [head, tail] = partsOf(ir, factor, split);
  return {tail, head};
}

SplitTerms splitTermsOfB(llvm::IRBuilderBase& ir, Value* factor, FactorSplit split) {
  const auto [head, tail] = partsOf(ir, factor, split);
  Value* sum = ir.CreateFAdd(head, tail);
  // The parts of the two greatest floats add up to 2^128, which is within a rounding of them.
  if (!split.roundsHead && split.roundsTail) {
    Value* greatest = llvm::ConstantFP::get(sum->getType(), std::numeric_limits<float>::max());
    Value* least = ir.CreateFNeg(greatest);
    sum = ir.CreateSelect(ir.CreateFCmpOLT(greatest, sum), greatest, sum);
    sum = ir.CreateSelect(ir.CreateFCmpOGT(least, sum), least, sum);
  }
  return {head, sum};
}

}  // namespace anywarp::compiler
