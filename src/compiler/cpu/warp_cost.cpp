#include "compiler/cpu/warp_cost.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/ProfDataUtils.h>

#include <cmath>

#include "compiler/cpu/interleave_warps.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

/// The processor overlaps shorter chains by itself.
constexpr double kShortestChain = 48;
constexpr double kVectorPorts = 2;
constexpr double kScalarPorts = 4;
constexpr double kLoopWeight = 16;

/// Whether it only names registers differently.
bool isFree(const Instruction& instruction) {
  int index = 0;
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    return shuffle->isConcat() || shuffle->isExtractSubvectorMask(index) ||
           shuffle->isZeroEltSplat();
  }
  return llvm::isa<llvm::PHINode, llvm::InsertElementInst, llvm::BitCastInst, llvm::FreezeInst,
                   llvm::IntToPtrInst, llvm::GetElementPtrInst>(instruction);
}

bool computes(const Instruction& instruction) {
  return instruction.getType()->isVectorTy() && !instruction.mayReadOrWriteMemory() &&
         !isFree(instruction);
}

/// In a loop, only a chain from one iteration to the next holds the processor up.
double longestChain(const BasicBlock& block, bool inLoop) {
  llvm::DenseMap<const Value*, double> finish;
  double longest = 0;
  for (const Instruction& instruction : block) {
    const bool isPhi = llvm::isa<llvm::PHINode>(instruction);
    std::optional<double> start = !inLoop || isPhi ? std::optional(0.0) : std::nullopt;
    for (const Value* operand : instruction.operand_values()) {
      if (!isPhi && finish.contains(operand)) {
        start = std::max(start.value_or(0), finish.at(operand));
      }
    }
    if (start) {
      const double latency = instruction.getType()->isFPOrFPVectorTy() ? 4 : 1;
      finish[&instruction] = *start + (computes(instruction) ? latency : 0);
      longest = std::max(longest, finish[&instruction]);
    }
  }
  return longest;
}

/// The blocks that can run without taking a branch that is marked as rare.
llvm::SetVector<const BasicBlock*> usualBlocks(const llvm::Function& function) {
  llvm::SetVector<const BasicBlock*> blocks;
  blocks.insert(&function.getEntryBlock());
  for (size_t i = 0; i < blocks.size(); ++i) {
    const Instruction* end = blocks[i]->getTerminator();
    uint64_t taken = 0;
    uint64_t notTaken = 0;
    if (llvm::isa<llvm::BranchInst>(end) && llvm::extractBranchWeights(*end, taken, notTaken)) {
      blocks.insert(end->getSuccessor(taken > notTaken ? 0 : 1));
    } else {
      blocks.insert_range(llvm::successors(end));
    }
  }
  return blocks;
}

class Estimator {
 public:
  explicit Estimator(unsigned vectorBytes) : vectorBytes_(vectorBytes) {}

  WarpCost estimate(llvm::Function& function) const {
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    WarpCost cost;
    unsigned registers = 1;
    for (const BasicBlock* block : usualBlocks(function)) {
      const double weight = std::pow(kLoopWeight, loops.getLoopDepth(block));
      cost.latency += weight * longestChain(*block, loops.getLoopDepth(block) > 0);
      for (const Instruction& instruction : *block) {
        cost.vectorWork += computes(instruction) ? weight * workOf(instruction) : 0;
        cost.work += weight * workOf(instruction);
      }
      registers = std::max(registers, mostLiveRegisters(*block));
    }
    cost.warpsInRegisters = (hasMaskRegisters() ? 32 : 16) / registers;
    return cost;
  }

 private:
  bool hasMaskRegisters() const { return vectorBytes_ == 64; }

  unsigned registersOf(const llvm::Type* type) const {
    if (!type->isVectorTy() || (type->isIntOrIntVectorTy(1) && hasMaskRegisters())) {
      return 0;
    }
    return llvm::divideCeil(type->getPrimitiveSizeInBits(), 8 * vectorBytes_);
  }

  double workOf(const Instruction& instruction) const {
    unsigned registers = registersOf(instruction.getType());
    for (const Value* operand : instruction.operand_values()) {
      registers = std::max(registers, registersOf(operand->getType()));
    }
    if (isFree(instruction)) {
      return 0;
    }
    const bool isMasked =
        instruction.mayReadOrWriteMemory() && llvm::isa<llvm::CallInst>(instruction);
    const double factor = isMasked ? (hasMaskRegisters() ? 1.5 : 4) : 1;
    return registers == 0 ? 1 / kScalarPorts : factor * registers / kVectorPorts;
  }

  unsigned mostLiveRegisters(const BasicBlock& block) const {
    llvm::SmallPtrSet<const Value*, 32> live;
    unsigned count = 0;
    unsigned most = 0;
    const auto need = [&](const Value* value) {
      if (llvm::isa<Instruction>(value) && !llvm::isSplatValue(value) &&
          live.insert(value).second) {
        count += registersOf(value->getType());
      }
    };
    for (const Instruction& instruction : block) {
      if (instruction.isUsedOutsideOfBlock(&block)) {
        need(&instruction);
      }
    }
    for (const Instruction& instruction : llvm::reverse(block)) {
      if (llvm::isa<llvm::PHINode>(instruction)) {
        break;
      }
      count -= live.erase(&instruction) ? registersOf(instruction.getType()) : 0;
      if (!llvm::isSplatValue(&instruction)) {
        llvm::for_each(instruction.operand_values(), need);
      }
      most = std::max(most, count);
    }
    return most;
  }

  unsigned vectorBytes_;
};

}  // namespace

unsigned WarpCost::warpsWanted() const {
  const auto useful =
      latency < kShortestChain ? 1U : static_cast<unsigned>(std::lround(latency / vectorWork));
  return llvm::bit_floor(std::clamp(std::min(useful, warpsInRegisters), 1U, kMostInterleavedWarps));
}

WarpCost estimateWarpCost(llvm::Function& function, unsigned vectorBytes) {
  return Estimator(vectorBytes).estimate(function);
}

}  // namespace anywarp::compiler
