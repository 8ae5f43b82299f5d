// For passes that replace instructions by expressions, branches and loops.
#pragma once

#include "compiler/ir/expression.h"

namespace anywarp::compiler {

/// Of a call, its arguments.
Exprs operandsOf(llvm::IRBuilderBase& ir, llvm::Instruction& instruction);
/// A struct of two members.
Expr pairOf(llvm::Type* type, Expr first, Expr second);
// These split the block at the builder's position, which must be before an instruction.

/// Runs one of two pieces of code, and gives its value, if they have any.
Expr choose(Expr condition, llvm::function_ref<Expr()> first, llvm::function_ref<Expr()> second);
void runIf(Expr condition, llvm::function_ref<void()> body);
struct Step {
  Expr next;
  Expr again;
};
/// Runs `body` at least once, each time on the value that it gave before, and gives the last.
Expr repeat(Expr first, llvm::function_ref<Step(Expr)> body);

/// Replaces each instruction for which `lower` gives a value, which may be empty, and says whether
/// there was any. The builder stands before the instruction. It goes backwards, so that splitting
/// blocks takes linear time.
bool rewrite(
    llvm::Function& function,
    llvm::function_ref<std::optional<Expr>(llvm::IRBuilderBase&, llvm::Instruction&)> lower);

}  // namespace anywarp::compiler
