#include "compiler/spirv/quirks/lavapipe.h"

#include "compiler/passes/expand_matrix_products.h"

namespace anywarp::compiler::spirv {
namespace {

using llvm::Instruction;

/// A zero that the driver cannot see through. Leaves the builder in the entry block.
Expr hiddenZero(llvm::IRBuilderBase& ir, llvm::Function& kernel) {
  ir.SetInsertPoint(kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  return launchWord(ir, offsetof(LaunchHeader, gridSize)) >> 31;
}

Expr floorOf(Expr x) { return extended(GLSLstd450Floor, {x}); }

}  // namespace

void hideUniformAddresses(llvm::Function& kernel) {
  llvm::IRBuilder<> ir(kernel.getContext());
  const Expr uniformZero = hiddenZero(ir, kernel);
  const Expr zero = uniformZero & builtIn(ir, spv::BuiltInLocalInvocationIndex);
  for (llvm::BasicBlock& block : llvm::drop_begin(kernel)) {
    for (Instruction& access : llvm::make_filter_range(block, llvm::IsaPred<llvm::LoadInst>)) {
      ir.SetInsertPoint(&access);
      const Expr address = addressOf(ir, pointerUse(access));
      pointerUse(access).set(
          pointerTo(address + zero.resized(address.width()), accessedSpace(access)));
    }
  }
}

void hideJoinedHalves(llvm::Function& kernel) {
  llvm::IRBuilder<> ir(kernel.getContext());
  const Expr zero = hiddenZero(ir, kernel).resized(64);
  for (Instruction& operation : llvm::instructions(kernel)) {
    llvm::Type* type = operation.getType();
    // What these choose becomes a constant once the driver has unrolled their loop.
    const bool chooses = llvm::isa<llvm::PHINode, llvm::SelectInst>(operation);
    if (type->getPrimitiveSizeInBits() != 64 ||
        (!chooses && !operation.isBitwiseLogicOp() && operation.getOpcode() != Instruction::Shl)) {
      continue;
    }
    for (llvm::Use& operand : operation.operands()) {
      if (llvm::isa<llvm::ConstantInt, llvm::ConstantFP>(operand) && operand->getType() == type) {
        const auto* phi = llvm::dyn_cast<llvm::PHINode>(&operation);
        ir.SetInsertPoint(phi != nullptr ? kernel.getEntryBlock().getTerminator() : &operation);
        operand.set(ir.CreateBitCast((zero + Expr(ir, operand).bits()).get(), type));
      }
    }
  }
}

bool rollManyMatrixProducts(llvm::Module& module) {
  constexpr unsigned kMostUnrolledProducts = 128;
  unsigned products = 0;
  for (const llvm::Function& function : module) {
    products += matrixProductOf(function) ? function.getNumUses() : 0;
  }
  if (products <= kMostUnrolledProducts) {
    return false;
  }
  expandMatrixProductsInLoops(module);
  return true;
}

std::optional<Expr> roundByFloor(llvm::Intrinsic::ID rounding, Expr x) {
  switch (rounding) {
    case llvm::Intrinsic::floor:
      return copySign(floorOf(x), x);
    case llvm::Intrinsic::ceil:
      return copySign(floorOf(-x), x);
    case llvm::Intrinsic::trunc:
      return copySign(floorOf(magnitude(x)), x);
    case llvm::Intrinsic::roundeven: {
      const Expr whole = floorOf(magnitude(x));
      const Expr fraction = magnitude(x) - whole;
      const Expr isOdd = floorOf(whole * 0.5) != whole * 0.5;
      return copySign(select((fraction > 0.5) | ((fraction == 0.5) & isOdd), whole + 1, whole), x);
    }
    default:
      return std::nullopt;
  }
}

}  // namespace anywarp::compiler::spirv
