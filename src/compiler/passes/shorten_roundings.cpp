#include "compiler/passes/shorten_roundings.h"

#include <cmath>

#include "compiler/ir/thread_ir.h"

namespace anywarp::compiler {
namespace {

using namespace llvm::PatternMatch;
using llvm::Value;

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

/// The greatest magnitude that it can have: a constant's, or 1 after .sat.
double boundOf(Value* value) {
  const llvm::APFloat* constant = nullptr;
  if (match(value, m_APFloat(constant))) {
    return constant->isNaN() ? kUnbounded : std::fabs(constant->convertToDouble());
  }
  Value* raised = nullptr;
  Value* source = nullptr;
  const bool saturated =
      match(value, m_Select(m_SpecificFCmp(llvm::CmpInst::FCMP_OLT, m_Value(raised), m_FPOne()),
                            m_Deferred(raised), m_FPOne())) &&
      match(raised,
            m_Select(m_SpecificFCmp(llvm::CmpInst::FCMP_OGT, m_Value(source), m_PosZeroFP()),
                     m_Deferred(source), m_PosZeroFP()));
  return saturated ? 1 : kUnbounded;
}

/// The nearest result is within a factor of 2 of c, so their difference is exact, and a second fma
/// tells on which side the exact result lies. Even if that underflows, it keeps its sign.
Value* roundNearAddend(llvm::CallInst& call, bool down, bool negative) {
  llvm::IRBuilder<> ir(&call);
  Value* a = call.getOperand(0);
  Value* b = call.getOperand(1);
  Value* c = call.getOperand(2);
  Value* nearest = ir.CreateFMA(a, b, c);
  Value* beyond = down ? ir.CreateFMA(a, b, ir.CreateFSub(c, nearest))
                       : ir.CreateFMA(a, ir.CreateFNeg(b), ir.CreateFSub(nearest, c));
  Value* step = ir.CreateAShr(ir.CreateBitCast(beyond, ir.getInt32Ty()), 31);
  Value* bits = ir.CreateBitCast(nearest, ir.getInt32Ty());
  return ir.CreateBitCast(down != negative ? ir.CreateAdd(bits, step) : ir.CreateSub(bits, step),
                          c->getType());
}

}  // namespace

void shortenRoundings(llvm::Function& function) {
  for (llvm::Instruction& instruction : llvm::make_early_inc_range(llvm::instructions(function))) {
    auto* call = llvm::dyn_cast<llvm::CallInst>(&instruction);
    const llvm::Function* callee = call != nullptr ? call->getCalledFunction() : nullptr;
    llvm::StringRef mode = callee != nullptr && !callee->isDeclaration() ? callee->getName() : "";
    const llvm::APFloat* addend = nullptr;
    if (!mode.consume_front(kOperationPrefix) || !mode.consume_front("fma.") ||
        !mode.consume_back(".f32") || !match(call->getOperand(2), m_APFloat(addend))) {
      continue;
    }
    const double size = boundOf(call->getOperand(2));
    if (size > 0x1p-100 && size < 0x1p100 &&
        boundOf(call->getOperand(0)) * boundOf(call->getOperand(1)) <= size / 2) {
      const bool down = mode == "rm" || (mode == "rz" && !addend->isNegative());
      call->replaceAllUsesWith(roundNearAddend(*call, down, addend->isNegative()));
      call->eraseFromParent();
    }
  }
}

}  // namespace anywarp::compiler
