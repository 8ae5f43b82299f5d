#include "compiler/cpu/draft/vector_steps.h"

#include <llvm/Analysis/VectorUtils.h>

#include "protocol/services.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;

/// Enough for a register's pieces, each loaded or computed, and the shuffles that join them.
constexpr size_t kMostInStep = 32;

/// Only a piece of a warp's value, too small to be worth a call.
bool isPiece(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  return vector != nullptr && vector->getNumElements() < kWarpSize;
}

/// It takes no machine instruction, or one that its user would have needed anyway.
bool isFree(const Instruction& instruction) {
  if (const auto* shuffle = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    int first = 0;
    return shuffle->isZeroEltSplat() || llvm::getSplatValue(shuffle) != nullptr ||
           shuffle->isExtractSubvectorMask(first);
  }
  if (llvm::isa<llvm::InsertElementInst>(instruction)) {
    return llvm::isa<llvm::UndefValue>(instruction.getOperand(0));
  }
  return llvm::isa<llvm::GetElementPtrInst, llvm::BitCastInst, llvm::IntToPtrInst,
                   llvm::PtrToIntInst, llvm::ExtractValueInst>(instruction);
}

class StepFinder {
 public:
  explicit StepFinder(llvm::Function& function) {
    unsigned epoch = 0;
    for (llvm::BasicBlock& block : function) {
      ++epoch;
      for (Instruction& instruction : block) {
        if (handlesVectors(instruction)) {
          epochs_[&instruction] = epoch;
          if (!isWide(instruction.getType()) || instruction.mayHaveSideEffects()) {
            needed_.insert(&instruction);
          }
        }
        const auto* load = llvm::dyn_cast<llvm::LoadInst>(&instruction);
        epoch += instruction.mayWriteToMemory() && (load == nullptr || load->isAtomic()) ? 1 : 0;
      }
    }
  }

  std::vector<VectorStep> find() {
    std::vector<VectorStep> steps;
    // The list grows with what the steps take from outside.
    for (size_t next = 0; next < needed_.size(); ++next) {  // NOLINT(modernize-loop-convert)
      Instruction& last = *needed_[next];
      if (llvm::isa<llvm::PHINode, llvm::ReturnInst>(last)) {
        llvm::for_each(last.operand_values(), [&](llvm::Value* operand) { need(operand); });
      } else {
        size_t room = kMostInStep;
        add(last, last, steps.emplace_back(), room);
      }
    }
    return steps;
  }

 private:
  void need(llvm::Value* value) {
    if (auto* source = llvm::dyn_cast<Instruction>(value); source && isWide(source->getType())) {
      needed_.insert(source);
    }
  }

  bool mayJoin(const Instruction& source, const Instruction& last) const {
    if (!isWide(source.getType()) || llvm::isa<llvm::PHINode>(source) ||
        source.mayHaveSideEffects()) {
      return false;
    }
    // What has one use is in one step, unless that use is itself in several.
    const bool isAlone = source.hasOneUse() && epochs_.lookup(&source) == epochs_.lookup(&last) &&
                         !isFree(*llvm::cast<Instruction>(source.user_back()));
    return isFree(source) || (isAlone && isPiece(source.getType()));
  }

  void add(Instruction& instruction, const Instruction& last, VectorStep& step, size_t& room) {
    --room;
    for (llvm::Value* operand : instruction.operand_values()) {
      auto* source = llvm::dyn_cast<Instruction>(operand);
      if (source == nullptr || step.computes(source)) {
        continue;
      }
      if (room > 0 && mayJoin(*source, last)) {
        add(*source, last, step, room);
      } else {
        need(source);
      }
    }
    step.instructions.insert(&instruction);
  }

  /// Within one, no memory is written and no block ends.
  llvm::DenseMap<const Instruction*, unsigned> epochs_;
  llvm::SetVector<Instruction*> needed_;
};

}  // namespace

bool isWide(const llvm::Type* type) {
  return type->isVectorTy() || (type->isStructTy() && llvm::any_of(type->subtypes(), isWide));
}

bool handlesVectors(const Instruction& instruction) {
  return isWide(instruction.getType()) ||
         llvm::any_of(instruction.operand_values(),
                      [](const llvm::Value* operand) { return isWide(operand->getType()); });
}

std::vector<VectorStep> findVectorSteps(llvm::Function& function) {
  return StepFinder(function).find();
}

}  // namespace anywarp::compiler
