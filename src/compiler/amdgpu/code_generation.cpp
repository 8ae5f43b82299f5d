#include "compiler/amdgpu/code_generation.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/CodeGen/LiveIntervals.h>
#include <llvm/CodeGen/MachineDominators.h>
#include <llvm/CodeGen/MachineFunctionPass.h>
#include <llvm/CodeGen/MachineLoopInfo.h>
#include <llvm/CodeGen/TargetInstrInfo.h>
#include <llvm/CodeGen/TargetSubtargetInfo.h>
#include <llvm/Pass.h>

#include "compiler/amdgpu/hoist_lds_addresses.h"
#include "compiler/amdgpu/selection_hints.h"
#include "support/error.h"

namespace anywarp::compiler::amdgpu {
namespace {

class SinkOffsets final : public llvm::FunctionPass {
 public:
  SinkOffsets() : FunctionPass(identity) {}

  bool runOnFunction(llvm::Function& function) override {
    sinkOffsets(function);
    return true;
  }

 private:
  static inline char identity = 0;
};

/// A freeze makes no code, and cannot be hoisted above its operand.
class PinIncomingValues final : public llvm::FunctionPass {
 public:
  PinIncomingValues() : FunctionPass(identity) {}

  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    usage.addRequired<llvm::TargetTransformInfoWrapperPass>();
    usage.setPreservesCFG();
  }

  bool runOnFunction(llvm::Function& function) override {
    const llvm::TargetTransformInfo& costs =
        getAnalysis<llvm::TargetTransformInfoWrapperPass>().getTTI(function);
    for (llvm::BasicBlock& arm : function) {
      llvm::BasicBlock* join = arm.getSingleSuccessor();
      if (join == nullptr) {
        continue;
      }
      for (llvm::PHINode& phi : join->phis()) {
        auto* value = llvm::dyn_cast<llvm::Instruction>(phi.getIncomingValueForBlock(&arm));
        if (value != nullptr && value->getParent() == &arm && !llvm::isa<llvm::PHINode>(value) &&
            costs.getInstructionCost(value, llvm::TargetTransformInfo::TCK_Latency) == 0) {
          phi.setIncomingValueForBlock(&arm,
                                       llvm::IRBuilder<>(arm.getTerminator()).CreateFreeze(value));
        }
      }
    }
    return true;
  }

 private:
  static inline char identity = 0;
};

/// Has each vector register that holds spilled scalar ones start its life outside all loops.
class HoistSpillRegisters final : public llvm::MachineFunctionPass {
 public:
  HoistSpillRegisters() : MachineFunctionPass(identity) {}

  void getAnalysisUsage(llvm::AnalysisUsage& usage) const override {
    usage.addRequired<llvm::MachineDominatorTreeWrapperPass>();
    usage.addRequired<llvm::MachineLoopInfoWrapperPass>();
    usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(usage);
  }

  bool runOnMachineFunction(llvm::MachineFunction& function) override {
    if (countSpillRegisters(function) > CodeGeneration::kMostSpillRegisters) {
      function.getFunction().getContext().emitError("too many scalar registers are spilled");
    }
    const auto& dominators = getAnalysis<llvm::MachineDominatorTreeWrapperPass>().getDomTree();
    for (const llvm::MachineLoop* loop : getAnalysis<llvm::MachineLoopInfoWrapperPass>().getLI()) {
      llvm::MachineBasicBlock& before =
          *dominators.getNode(loop->getHeader())->getIDom()->getBlock();
      for (llvm::MachineBasicBlock* block : loop->blocks()) {
        for (llvm::MachineInstr& each : llvm::make_early_inc_range(*block)) {
          if (each.isImplicitDef() && holdsSpills(each.getOperand(0).getReg(), function)) {
            moveToEnd(each, before);
          }
        }
      }
    }
    return true;
  }

 private:
  static bool holdsSpills(llvm::Register vector, const llvm::MachineFunction& function) {
    const llvm::TargetInstrInfo& opcodes = *function.getSubtarget().getInstrInfo();
    return vector.isVirtual() &&
           llvm::any_of(function.getRegInfo().def_instructions(vector),
                        [&](const llvm::MachineInstr& each) {
                          return opcodes.getName(each.getOpcode()) == "SI_SPILL_S32_TO_VGPR";
                        });
  }

  static size_t countSpillRegisters(const llvm::MachineFunction& function) {
    return llvm::count_if(llvm::seq(function.getRegInfo().getNumVirtRegs()), [&](unsigned index) {
      return holdsSpills(llvm::Register::index2VirtReg(index), function);
    });
  }

  void moveToEnd(llvm::MachineInstr& definition, llvm::MachineBasicBlock& block) const {
    auto* analysis = getAnalysisIfAvailable<llvm::LiveIntervalsWrapperPass>();
    require(analysis != nullptr, "registers are being allocated");
    llvm::LiveIntervals& intervals = analysis->getLIS();
    const llvm::Register vector = definition.getOperand(0).getReg();
    intervals.RemoveMachineInstrFromMaps(definition);
    block.splice(block.getFirstTerminator(), definition.getParent(), definition);
    intervals.InsertMachineInstrInMaps(definition);
    intervals.removeInterval(vector);
    intervals.createAndComputeVirtRegInterval(vector);
  }

  static inline char identity = 0;
};

}  // namespace

void CodeGeneration::add(llvm::Pass* pass) {
  const std::string name = pass->getPassName().str();  // adding a pass may delete it
  const bool structurizes = name == "Structurize control flow";
  if (wishes_.sinksOffsets && (structurizes || name == "Loop Strength Reduction")) {
    PassManager::add(std::make_unique<SinkOffsets>().release());
  }
  if (structurizes) {
    PassManager::add(std::make_unique<PinIncomingValues>().release());
    guardsStructurizer_ = true;
  }
  PassManager::add(pass);
  if (wishes_.hoistsBases && name == "SI Load Store Optimizer") {
    PassManager::add(makeHoistLdsAddresses().release());
  }
  if (name == "SI lower SGPR spill instructions") {
    PassManager::add(std::make_unique<HoistSpillRegisters>().release());
    guardsSpills_ = true;
  }
}

}  // namespace anywarp::compiler::amdgpu
