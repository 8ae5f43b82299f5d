#include "compiler/cpu/interleave_warps.h"

#include <llvm/Analysis/VectorUtils.h>

#include <cmath>

#include "compiler/cpu/block_context.h"
#include "compiler/passes/trace_locals.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;
using llvm::Value;

constexpr unsigned kMostWarps = 4;
constexpr unsigned kLargestRegion = 1500;
/// The processor overlaps shorter chains by itself.
constexpr double kShortestChain = 48;
constexpr double kVectorPorts = 2;
constexpr double kLoopWeight = 16;

/// The code from one point on, as a function with room for more warps' arguments.
llvm::Function* extractRegion(llvm::Function& step, uint32_t point) {
  llvm::SmallVector<llvm::Type*> types(step.getFunctionType()->params());
  for (unsigned i = 1; i < kMostWarps; ++i) {
    types.append({types[kFrameArgument], types[kWarpArgument]});
  }
  llvm::Function* region = createFunction(
      *step.getParent(), llvm::FunctionType::get(step.getReturnType(), types, false), "region");
  llvm::ValueToValueMapTy map;
  for (llvm::Argument& argument : step.args()) {
    map[&argument] = region->getArg(argument.getArgNo());
  }
  map[step.getArg(kPointArgument)] = llvm::ConstantInt::get(types[kPointArgument], point);
  llvm::SmallVector<llvm::ReturnInst*> returns;
  llvm::CloneAndPruneFunctionInto(region, &step, map, /*ModuleLevelChanges=*/false, returns);
  return region;
}

class CostModel {
 public:
  explicit CostModel(unsigned vectorBytes) : vectorBytes_(vectorBytes) {}

  /// How many warps it takes to keep the vector units busy, as far as the registers allow.
  unsigned warpsWanted(llvm::Function& region) const {
    const llvm::DominatorTree dominators(region);
    const llvm::LoopInfo loops(dominators);
    double latency = 0;
    double work = 1;
    unsigned registers = 1;
    for (const llvm::BasicBlock& block : region) {
      const llvm::Loop* loop = loops.getLoopFor(&block);
      const double weight = std::pow(kLoopWeight, loop != nullptr ? loop->getLoopDepth() : 0);
      latency += weight * longestChain(block, loop);
      for (const Instruction& instruction : block) {
        work += computes(instruction) ? weight * registersOf(instruction) / kVectorPorts : 0;
      }
      registers = std::max(registers, mostLiveRegisters(block));
    }
    const unsigned available = vectorBytes_ == 64 ? 32 : 16;
    const auto useful = static_cast<unsigned>(latency < kShortestChain ? 1 : latency / work + 0.5);
    return llvm::bit_floor(std::clamp(std::min(useful, available / registers), 1U, kMostWarps));
  }

 private:
  static bool computes(const Instruction& instruction) {
    return instruction.getType()->isVectorTy() && !instruction.mayReadOrWriteMemory() &&
           !llvm::isa<llvm::PHINode, llvm::InsertElementInst, llvm::BitCastInst, llvm::FreezeInst>(
               instruction) &&
           !llvm::isSplatValue(&instruction);
  }

  unsigned registersOf(const Value& value) const {
    const llvm::Type* type = value.getType();
    return type->isVectorTy() && type->getScalarSizeInBits() > 1
               ? llvm::divideCeil(type->getPrimitiveSizeInBits(), 8 * vectorBytes_)
               : 0;
  }

  /// In a loop, only a chain from one iteration to the next holds the processor up.
  static double longestChain(const llvm::BasicBlock& block, const llvm::Loop* loop) {
    llvm::DenseMap<const Value*, double> finish;
    double longest = 0;
    for (const Instruction& instruction : block) {
      std::optional<double> start;
      if (loop == nullptr || llvm::isa<llvm::PHINode>(instruction)) {
        start = 0;
      }
      for (const Value* operand : instruction.operand_values()) {
        if (finish.contains(operand) && !llvm::isa<llvm::PHINode>(instruction)) {
          start = std::max(start.value_or(0), finish.at(operand));
        }
      }
      if (start) {
        const double latency = instruction.getType()->isFPOrFPVectorTy() ? 4 : 1;
        longest =
            std::max(longest, finish[&instruction] = *start + computes(instruction) * latency);
      }
    }
    return longest;
  }

  unsigned mostLiveRegisters(const llvm::BasicBlock& block) const {
    llvm::SmallPtrSet<const Value*, 32> live;
    unsigned count = 0;
    unsigned most = 0;
    const auto need = [&](const Value* value) {
      if (llvm::isa<Instruction>(value) && !llvm::isSplatValue(value) &&
          live.insert(value).second) {
        count += registersOf(*value);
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
      count -= live.erase(&instruction) ? registersOf(instruction) : 0;
      if (!llvm::isSplatValue(&instruction)) {
        llvm::for_each(instruction.operand_values(), need);
      }
      most = std::max(most, count);
    }
    return most;
  }

  unsigned vectorBytes_;
};

/// Between barriers, only atomics and calls could tell in which order warps run.
bool mayReorder(const Instruction& instruction) {
  return !instruction.isAtomic() &&
         (!llvm::isa<llvm::CallInst>(instruction) || llvm::isa<llvm::IntrinsicInst>(instruction));
}

/// What each warp must do for itself. Warps that run in step also see the same memory.
llvm::SmallVector<Instruction*> instructionsOfEachWarp(llvm::Function& region) {
  llvm::SetVector<Value*> own;
  own.insert(region.getArg(kFrameArgument));
  own.insert(region.getArg(kWarpArgument));
  own.insert_range(localVariables(region));
  for (size_t i = 0; i < own.size(); ++i) {
    own.insert_range(own[i]->users());
  }
  return llvm::to_vector(llvm::map_range(llvm::drop_begin(own, 2), llvm::CastTo<Instruction>));
}

void addWarps(llvm::Function& region, llvm::ArrayRef<Instruction*> own, unsigned warps) {
  for (unsigned warp = warps - 1; warp > 0; --warp) {
    llvm::ValueToValueMapTy map;
    map[region.getArg(kFrameArgument)] = region.getArg(kKernelArgumentCount + 2 * (warp - 1));
    map[region.getArg(kWarpArgument)] = region.getArg(kKernelArgumentCount + 2 * warp - 1);
    for (Instruction* instruction : own) {
      Instruction* copy = instruction->clone();
      copy->insertAfter(instruction->getIterator());
      map[instruction] = copy;
    }
    for (Instruction* instruction : own) {
      llvm::RemapInstruction(instruction->getNextNode(), map,
                             llvm::RF_NoModuleLevelChanges | llvm::RF_IgnoreMissingLocals);
    }
  }
}

}  // namespace

std::optional<InterleavedStep> interleaveWarps(llvm::Function& step, uint32_t point,
                                               unsigned vectorBytes) {
  llvm::Function* region = extractRegion(step, point);
  const auto own = instructionsOfEachWarp(*region);
  const bool possible = region->getInstructionCount() <= kLargestRegion &&
                        llvm::all_of(llvm::instructions(region), mayReorder) &&
                        llvm::none_of(own, [](const Instruction* instruction) {
                          return instruction->isTerminator();
                        });
  const unsigned warps = possible ? CostModel(vectorBytes).warpsWanted(*region) : 1;
  if (warps == 1) {
    region->eraseFromParent();
    return std::nullopt;
  }
  addWarps(*region, own, warps);
  return InterleavedStep{region, warps};
}

}  // namespace anywarp::compiler
