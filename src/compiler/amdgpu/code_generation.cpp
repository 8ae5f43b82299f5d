#include "compiler/amdgpu/code_generation.h"

#include <llvm/Analysis/TargetTransformInfo.h>
#include <llvm/Pass.h>

#include "compiler/ir/llvm.h"

namespace anywarp::compiler::amdgpu {
namespace {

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

}  // namespace

void CodeGeneration::add(llvm::Pass* pass) {
  if (pass->getPassName() == "Structurize control flow") {
    PassManager::add(std::make_unique<PinIncomingValues>().release());
    guardsStructurizer_ = true;
  }
  PassManager::add(pass);
}

}  // namespace anywarp::compiler::amdgpu
