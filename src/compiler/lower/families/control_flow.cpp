// Branches, the ends of a thread, and scheduling hints (ISA 9.7.12 and 9.7.19).
#include "compiler/lower/instruction_set.h"

namespace anywarp::compiler::lowering {
namespace {

void lowerBranch(Site& site) {
  site.take("uni");
  auto* target = site.expectBinding<llvm::BasicBlock*>(site.operand(0).name, "a label");
  llvm::IRBuilderBase& builder = site.builder();
  const std::optional<Expr> guard = site.guard();
  if (!guard) {
    builder.CreateBr(target);
    return;
  }
  llvm::BasicBlock* next = newBlock(builder);
  next->moveAfter(builder.GetInsertBlock());
  builder.CreateCondBr(guard->get(), target, next);
  builder.SetInsertPoint(next);
}

void lowerIndexedBranch(Site& site) {
  site.expect("idx");
  site.take("uni");
  const auto* list =
      site.expectBinding<const ptx::TargetList*>(site.operand(1).name, "a list of .branchtargets");
  llvm::IRBuilderBase& builder = site.builder();
  llvm::BasicBlock* outOfRange = newBlock(builder);
  llvm::SwitchInst* choice = builder.CreateSwitch(site.read(0, Type::U32).get(), outOfRange);
  for (const std::string& target : list->targets) {
    choice->addCase(builder.getInt32(choice->getNumCases()),
                    site.expectBinding<llvm::BasicBlock*>(target, "a label"));
  }
  builder.SetInsertPoint(outOfRange);
  emitTrap(builder, Trap::Instruction);
}

void lowerReturn(Site& site) {
  site.take("uni");
  site.function().emitReturn();
}

void lowerExit(Site& site) {
  if (site.function().isKernel()) {
    site.function().emitReturn();
    return;
  }
  emit(site.builder(), Intrinsic::Exit);
  site.builder().CreateUnreachable();
}

void lowerTrap(Site& site) { emitTrap(site.builder(), Trap::Instruction); }

/// The ISA allows a sleep of any length from zero up.
void lowerSleep(Site& site) {
  site.read(0, site.type({Type::U32}));
  emit(site.builder(), Intrinsic::Sleep);
}

/// A kernel starts only when those before it are complete, which is all that these ask for.
void lowerGridDependency(Site& site) { site.expectAny({"launch_dependents", "wait"}); }

void lowerProfilerEvent(Site& site) {
  site.take("mask");
  site.immediate(0);
}

void lowerRegisterBudget(Site& site) {
  site.expectAny({"inc", "dec"});
  site.expect("sync");
  site.expect("aligned");
  site.type({Type::U32});
  site.immediate(0);
}

constexpr std::array kControlFlowForms = std::to_array<InstructionForm>({
    {"bra", lowerBranch, Guarding::Itself},
    {"brx", lowerIndexedBranch, Guarding::Branch},
    {"ret", lowerReturn, Guarding::Branch},
    {"exit", lowerExit, Guarding::Branch},
    {"trap", lowerTrap, Guarding::Branch},
    {"brkpt", lowerTrap, Guarding::Branch},
    {"nanosleep", lowerSleep, Guarding::Branch},
    {"griddepcontrol", lowerGridDependency},
    {"pmevent", lowerProfilerEvent},
    {"setmaxnreg", lowerRegisterBudget},
});

}  // namespace

Family controlFlowInstructions() { return kControlFlowForms; }

}  // namespace anywarp::compiler::lowering
