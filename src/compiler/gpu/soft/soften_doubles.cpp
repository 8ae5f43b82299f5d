#include "compiler/gpu/soft/soften_doubles.h"

#include "compiler/gpu/soft/roll_arithmetic.h"
#include "compiler/gpu/soft/soft_float.h"
#include "compiler/ir/llvm_passes.h"

namespace anywarp::compiler {
namespace {

constexpr uint64_t kSignOfDouble = uint64_t{1} << 63;

Expr negatedBits(Expr x) { return (x.bits() ^ kSignOfDouble).asFloat(); }

std::optional<Expr> softenIntrinsic(llvm::Intrinsic::ID id, const Exprs& in) {
  switch (id) {
    case llvm::Intrinsic::fma:
      return soft::multiplyAdd(in[0], in[1], in[2]);
    case llvm::Intrinsic::sqrt:
      return soft::root(in[0]);
    case llvm::Intrinsic::fabs:
      return (in[0].bits() & ~kSignOfDouble).asFloat();
    case llvm::Intrinsic::floor:
    case llvm::Intrinsic::ceil:
    case llvm::Intrinsic::trunc:
    case llvm::Intrinsic::roundeven:
      return soft::toWhole(id, in[0]);
    case llvm::Intrinsic::minnum:
    case llvm::Intrinsic::minimumnum:
      return soft::extremum(true, in[0], in[1]);
    case llvm::Intrinsic::maxnum:
    case llvm::Intrinsic::maximumnum:
      return soft::extremum(false, in[0], in[1]);
    default:
      return std::nullopt;
  }
}

std::optional<Expr> softenOperation(llvm::IRBuilderBase& ir, llvm::Instruction& operation) {
  using llvm::Instruction;
  if (!operation.getType()->isDoubleTy() &&
      (operation.getNumOperands() == 0 || !operation.getOperand(0)->getType()->isDoubleTy())) {
    return std::nullopt;
  }
  const Exprs in = operandsOf(ir, operation);
  const unsigned width = operation.getType()->getScalarSizeInBits();
  switch (operation.getOpcode()) {
    case Instruction::FNeg:
      return negatedBits(in[0]);
    case Instruction::FAdd:
      return soft::add(in[0], in[1]);
    case Instruction::FSub:
      return soft::add(in[0], negatedBits(in[1]));
    case Instruction::FMul:
      return soft::multiply(in[0], in[1]);
    case Instruction::FDiv:
      return soft::divide(in[0], in[1]);
    case Instruction::FCmp:
      return soft::holds(llvm::cast<llvm::CmpInst>(operation).getPredicate(), in[0], in[1]);
    case Instruction::FPExt:
    case Instruction::FPTrunc:
      return soft::convert(in[0], width);
    case Instruction::SIToFP:
    case Instruction::UIToFP:
      return soft::fromInteger(in[0], operation.getOpcode() == Instruction::SIToFP, width);
    case Instruction::FPToSI:
    case Instruction::FPToUI:
      return soft::toInteger(in[0], width);
    case Instruction::Call:
      return softenIntrinsic(llvm::cast<llvm::CallInst>(operation).getIntrinsicID(), in);
    default:
      return std::nullopt;
  }
}

}  // namespace

void softenDoubles(llvm::Function& kernel) {
  rollArithmeticOfDoubles(kernel);
  if (rewrite(kernel, softenOperation)) {
    // Not instcombine, which would see operations on doubles in those on their bits.
    runLlvmPasses(kernel, "instsimplify,early-cse,adce");
  }
}

}  // namespace anywarp::compiler
