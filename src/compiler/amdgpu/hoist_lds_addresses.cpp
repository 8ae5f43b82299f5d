#include "compiler/amdgpu/hoist_lds_addresses.h"

#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/CodeGen/MachineRegisterInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/IR/Function.h>

namespace anywarp::compiler::amdgpu {
namespace {

/// The target's own headers are not installed, so its opcodes go by their names.
bool isNamed(const llvm::MachineInstr& instruction, llvm::StringRef start) {
  const llvm::TargetInstrInfo& opcodes = *instruction.getMF()->getSubtarget().getInstrInfo();
  return opcodes.getName(instruction.getOpcode()).starts_with(start);
}

bool hasOneWaveForEachSimd(const llvm::Function& function) {
  constexpr unsigned kWorkItems = 4 * 64;
  const llvm::StringRef sizes =
      function.getFnAttribute("amdgpu-flat-work-group-size").getValueAsString();
  unsigned most = 0;
  return !sizes.split(',').second.getAsInteger(10, most) && most <= kWorkItems;
}

/// Hoists what defines an operand, if that is a sum of values from outside the loop.
void hoistSum(const llvm::MachineOperand& operand, const llvm::MachineLoop& loop) {
  if (!operand.isReg() || !operand.getReg().isVirtual()) {
    return;
  }
  llvm::MachineRegisterInfo& registers = loop.getHeader()->getParent()->getRegInfo();
  llvm::MachineInstr* sum = registers.getUniqueVRegDef(operand.getReg());
  if (sum == nullptr || !loop.contains(sum) ||
      !(isNamed(*sum, "V_ADD_U32") || isNamed(*sum, "S_MOV_B32"))) {
    return;
  }
  for (const llvm::MachineOperand& term : sum->explicit_uses()) {
    hoistSum(term, loop);
  }
  if (!loop.isLoopInvariant(*sum)) {
    return;
  }
  llvm::MachineBasicBlock& before = *loop.getLoopPredecessor();
  before.splice(before.getFirstTerminator(), sum->getParent(), sum);
  for (const llvm::MachineOperand& each : sum->explicit_operands()) {
    if (each.isReg()) {
      registers.clearKillFlags(each.getReg());
    }
  }
}

class HoistLdsAddresses final : public llvm::MachineFunctionPass {
 public:
  HoistLdsAddresses() : MachineFunctionPass(identity) {}

  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    usage.addRequired<llvm::MachineLoopInfoWrapperPass>();
    usage.setPreservesCFG();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    if (!hasOneWaveForEachSimd(function.getFunction())) {
      return false;
    }
    const llvm::MachineLoopInfo& loops = getAnalysis<llvm::MachineLoopInfoWrapperPass>().getLI();
    for (llvm::MachineBasicBlock& block : function) {
      const llvm::MachineLoop* loop = loops.getLoopFor(&block);
      if (loop == nullptr || !loop->isInnermost() || loop->getLoopPredecessor() == nullptr ||
          llvm::none_of(block, [](const auto& each) { return isNamed(each, "V_MFMA"); })) {
        continue;
      }
      for (const llvm::MachineInstr& each : block) {
        if (isNamed(each, "DS_READ2") || isNamed(each, "DS_WRITE2")) {
          hoistSum(*each.explicit_uses().begin(), *loop);
        }
      }
    }
    return true;
  }

 private:
  static inline char identity = 0;
};

}  // namespace

std::unique_ptr<llvm::Pass> makeHoistLdsAddresses() {
  return std::make_unique<HoistLdsAddresses>();
}

}  // namespace anywarp::compiler::amdgpu
