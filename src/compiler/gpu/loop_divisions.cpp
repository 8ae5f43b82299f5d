#include "compiler/gpu/loop_divisions.h"

#include "compiler/gpu/variable.h"
#include "compiler/ir/rewrite.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;

/// The quotient and the remainder, without signs.
std::pair<Expr, Expr> divideByBits(Expr dividend, Expr divisor) {
  const Variable rest(dividend);
  const Variable result(dividend.like(0));
  const Expr spareOfDivisor = leadingZeros(divisor).resized(32);
  const Expr highest = spareOfDivisor - leadingZeros(dividend).resized(32);
  repeat(maximum(highest, 0, true) & 63, [&](Expr bit) {
    const Expr part = divisor << bit.resized(64);
    const Expr before = rest.get();
    const Expr less = before - part;
    const Expr fits = ~below(before, part);
    rest.set(select(fits, less, before));
    const Expr shifted = result.get() << 1;
    result.set(shifted | fits.resized(64));
    return Step{bit - 1, bit != 0};
  });
  return {result.get(), rest.get()};
}

Expr negatedIf(Expr condition, Expr x) { return select(condition, -x, x); }

std::optional<Expr> lowerDivision(llvm::IRBuilderBase& ir, Instruction& division) {
  if (!division.isIntDivRem() || !division.getType()->isIntegerTy(64) ||
      llvm::isa<llvm::Constant>(division.getOperand(1))) {
    return std::nullopt;
  }
  const unsigned opcode = division.getOpcode();
  const Expr a(ir, division.getOperand(0));
  const Expr b(ir, division.getOperand(1));
  if (opcode == Instruction::UDiv || opcode == Instruction::URem) {
    const auto [whole, rest] = divideByBits(a, b);
    return opcode == Instruction::UDiv ? whole : rest;
  }
  const Expr size = negatedIf(a < 0, a);
  const auto [whole, rest] = divideByBits(size, negatedIf(b < 0, b));
  return opcode == Instruction::SDiv ? negatedIf((a ^ b) < 0, whole) : negatedIf(a < 0, rest);
}

}  // namespace

void loopDivisions(llvm::Function& kernel) {
  if (rewrite(kernel, lowerDivision)) {
    promoteVariables(kernel);
  }
}

}  // namespace anywarp::compiler
