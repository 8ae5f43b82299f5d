#include "compiler/cpu/tune/warp_cost.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/ProfDataUtils.h>

#include <cmath>

#include "compiler/cpu/tune/interleave_warps.h"
#include "compiler/passes/flush_mode.h"
#include "protocol/services.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;
using llvm::Value;

/// The processor overlaps shorter chains by itself.
constexpr double kShortestChain = 48;
constexpr double kLongChain = 160;
constexpr double kVectorPorts = 2;
constexpr double kScalarPorts = 4;
constexpr double kLoopWeight = 16;
constexpr double kGatherLatency = 32;
constexpr double kGatherLanesInACycle = 2;

/// Whether it only names registers differently.
bool isFree(const Instruction& instruction) {
  int index = 0;
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    return shuffle->isConcat() || shuffle->isExtractSubvectorMask(index) || shuffle->isIdentity() ||
           llvm::all_equal(shuffle->getShuffleMask());
  }
  return isDeferredFlush(instruction) ||
         llvm::isa<llvm::PHINode, llvm::InsertElementInst, llvm::BitCastInst, llvm::FreezeInst,
                   llvm::IntToPtrInst, llvm::GetElementPtrInst>(instruction);
}

bool isGather(const Instruction& instruction) {
  using namespace llvm::PatternMatch;
  return match(&instruction, m_Intrinsic<llvm::Intrinsic::masked_gather>());
}

bool computes(const Instruction& instruction) {
  if (isGather(instruction)) {
    return true;
  }
  return instruction.getType()->isVectorTy() && !instruction.mayReadOrWriteMemory() &&
         !isFree(instruction);
}

double weightOf(const llvm::Loop* loop) {
  return std::pow(kLoopWeight, loop != nullptr ? loop->getLoopDepth() : 0);
}

double latencyOf(const Instruction& instruction) {
  if (isGather(instruction)) {
    return kGatherLatency;
  }
  if (!computes(instruction)) {
    return 0;
  }
  return instruction.getType()->isFPOrFPVectorTy() ? 4 : 1;
}

/// The longest chain of dependent operations in each loop, and outside all of them. In a loop, only
/// a chain from one iteration to the next holds the processor up.
class Chains {
 public:
  void add(const Instruction& instruction, const llvm::Loop* loop) {
    const bool carried = loop != nullptr && llvm::isa<llvm::PHINode>(instruction) &&
                         instruction.getParent() == loop->getHeader();
    std::optional<double> start = loop == nullptr || carried ? std::optional(0.0) : std::nullopt;
    for (const Value* operand : instruction.operand_values()) {
      if (const auto known = finish_.find({operand, loop}); known != finish_.end()) {
        start = std::max(start.value_or(0), known->second);
      }
    }
    if (start) {
      const double finish = finish_[{&instruction, loop}] = *start + latencyOf(instruction);
      longest_[loop] = std::max(longest_[loop], finish);
    }
  }

  double total() const {
    double sum = 0;
    for (const auto& [loop, length] : longest_) {
      sum += weightOf(loop) * length;
    }
    return sum;
  }

 private:
  llvm::DenseMap<std::pair<const Value*, const llvm::Loop*>, double> finish_;
  llvm::MapVector<const llvm::Loop*, double> longest_;
};

/// Whether LLVM will move the instruction out of its loop, given those that it will move already.
bool isHoisted(const Instruction& instruction, const llvm::Loop* loop,
               const llvm::SmallPtrSetImpl<const Value*>& hoisted) {
  return loop != nullptr && llvm::isSafeToSpeculativelyExecute(&instruction) &&
         llvm::all_of(instruction.operand_values(), [&](const Value* operand) {
           return loop->isLoopInvariant(operand) || hoisted.contains(operand);
         });
}

class Estimator {
 public:
  explicit Estimator(unsigned vectorBytes) : vectorBytes_(vectorBytes) {}

  WarpCost estimate(llvm::Function& function) const {
    const llvm::DominatorTree dominators(function);
    const llvm::LoopInfo loops(dominators);
    WarpCost cost;
    unsigned registers = 1;
    llvm::SmallPtrSet<const Value*, 32> hoisted;
    Chains chains;
    const auto usual = usualBlocks(function);
    for (const BasicBlock* block : llvm::ReversePostOrderTraversal(&function)) {
      if (!usual.contains(block)) {
        continue;
      }
      const llvm::Loop* loop = loops.getLoopFor(block);
      for (const Instruction& instruction : *block) {
        if (isHoisted(instruction, loop, hoisted)) {
          hoisted.insert(&instruction);
          continue;
        }
        chains.add(instruction, loop);
        cost.vectorWork += computes(instruction) ? weightOf(loop) * workOf(instruction) : 0;
        cost.work += weightOf(loop) * workOf(instruction);
      }
      registers = std::max(registers, mostLiveRegisters(*block));
    }
    cost.latency = chains.total();
    cost.warpsInRegisters = (hasMaskRegisters() ? 32 : 16) / registers;
    return cost;
  }

 private:
  bool hasMaskRegisters() const { return vectorBytes_ == 64; }

  unsigned registersOf(const llvm::Type* type) const {
    if (!type->isVectorTy() || (type->isIntOrIntVectorTy(1) && hasMaskRegisters())) {
      return 0;
    }
    const unsigned bitsInAWord = type->isIntOrIntVectorTy(1) ? 32 : 1;
    return llvm::divideCeil(bitsInAWord * type->getPrimitiveSizeInBits(), 8 * vectorBytes_);
  }

  double workOf(const Instruction& instruction) const {
    unsigned registers = registersOf(instruction.getType());
    for (const Value* operand : instruction.operand_values()) {
      registers = std::max(registers, registersOf(operand->getType()));
    }
    if (isFree(instruction) || isGather(instruction)) {
      return isGather(instruction) ? kWarpSize / kGatherLanesInACycle : 0;
    }
    const bool isMasked =
        instruction.mayReadOrWriteMemory() && llvm::isa<llvm::CallInst>(instruction);
    const double maskedFactor = hasMaskRegisters() ? 1.5 : 4;
    const double factor = isMasked ? maskedFactor : 1;
    return registers == 0 ? 1 / kScalarPorts : factor * registers / kVectorPorts;
  }

  unsigned mostLiveRegisters(const BasicBlock& block) const {
    llvm::SmallPtrSet<const Value*, 32> live;
    unsigned count = 0;
    unsigned most = 0;
    const auto need = [&](const Value* value) {
      if (llvm::isa<Instruction>(value) && !llvm::isSplatValue(value) &&
          !value->getType()->isPtrOrPtrVectorTy() && live.insert(value).second) {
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

bool hasLongChain(const llvm::Function& function) {
  return llvm::any_of(usualBlocks(function), [](const BasicBlock* block) {
    Chains chains;
    for (const Instruction& instruction : *block) {
      chains.add(instruction, nullptr);
    }
    return chains.total() >= kLongChain;
  });
}

WarpCost estimateWarpCost(llvm::Function& function, unsigned vectorBytes) {
  return Estimator(vectorBytes).estimate(function);
}

}  // namespace anywarp::compiler
