#include "compiler/gpu/sync/spin_partners.h"

#include "compiler/gpu/gpu_ir.h"
#include "compiler/gpu/sync/group_analysis.h"
#include "compiler/passes/lane_columns.h"
#include "compiler/passes/polling.h"
#include "compiler/passes/synchronization.h"

namespace anywarp::compiler {
namespace {

using llvm::Instruction;

/// The parameter or variable that an address is an offset from, if that is evident.
std::optional<uint32_t> baseOf(const llvm::Value* address) {
  const auto* step = llvm::dyn_cast<Instruction>(address);
  if (llvm::isa_and_nonnull<llvm::IntToPtrInst>(step)) {
    return baseOf(step->getOperand(0));
  }
  if (step == nullptr || step->getOpcode() != Instruction::Add) {
    return address->getType()->isIntegerTy(64) ? launchWordOf(*address) : std::nullopt;
  }
  const auto isOffset = [](const llvm::Value* term) {
    return llvm::isa<llvm::Constant, llvm::ZExtInst, llvm::SExtInst, llvm::ShlOperator,
                     llvm::MulOperator>(term);
  };
  for (const unsigned side : {0, 1}) {
    if (isOffset(step->getOperand(side))) {
      return baseOf(step->getOperand(1 - side));
    }
  }
  return std::nullopt;
}

/// The loops that may wait, and what they read of other threads.
class Waits {
 public:
  /// `lanes` is null if the threads that run in step are of several warps.
  Waits(const BlockOrder& order, const LaneAnalysis* lanes)
      : order_(order), lanes_(lanes), loops_(order.loops().getLoopsInPreorder()) {
    llvm::erase_if(loops_, [&](const auto* loop) { return !mayWait(*loop, order.dominators()); });
    for (const llvm::Loop* loop : loops_) {
      for (const llvm::BasicBlock* block : loop->blocks()) {
        for (const Instruction& each : *block) {
          if (isAccess(each) && each.isAtomic() && !each.use_empty()) {
            polls_.insert(&each);
          }
        }
      }
    }
  }

  bool needParked(const LaneSchedule& schedule) const {
    return llvm::any_of(loops_, [&](const llvm::Loop* loop) {
      llvm::SmallVector<llvm::BasicBlock*> exits;
      loop->getExitBlocks(exits);
      const auto& parked = schedule.parked(order_.indexOf(loop->getHeader()));
      return llvm::any_of(llvm::make_first_range(parked), [&](unsigned place) {
        const llvm::BasicBlock* block = order_.block(place);
        return goesOnToRelease(block, llvm::is_contained(exits, block));
      });
    });
  }

 private:
  /// Of any loop, as that one's threads may go on to end another.
  bool mayEndWait(const Instruction& write, bool plainOnesCount) const {
    if (!writesForOthers(write) || calledDefinition(write) != nullptr) {
      return writesForOthers(write);
    }
    if (!write.isAtomic() && !plainOnesCount) {
      return false;
    }
    const auto* store = llvm::dyn_cast<llvm::StoreInst>(&write);
    const auto base =
        store != nullptr && !store->isAtomic() ? baseOf(store->getPointerOperand()) : std::nullopt;
    return polls_.empty() || llvm::any_of(polls_, [&](const Instruction* poll) {
             const auto polled = baseOf(poll->getOperand(0));
             return mayAlias(writtenSpace(write).value(), accessedSpace(*poll)) &&
                    (!base || !polled || base == polled) &&
                    (lanes_ == nullptr || !staysInOwnLane(*poll, write, *lanes_));
           });
  }

  /// Before it waits for the threads that spin.
  bool goesOnToRelease(const llvm::BasicBlock* start, bool hasLeftLoop) const {
    const Participants spinners = lanes_ != nullptr ? Participants::WholeWarp : Participants::Block;
    llvm::SetVector<const llvm::BasicBlock*> reached;
    reached.insert(start);
    for (size_t i = 0; i < reached.size(); ++i) {
      const auto first = llvm::find_if(*reached[i], [&](const Instruction& each) {
        return participantsOf(each) >= spinners || mayEndWait(each, hasLeftLoop);
      });
      if (first == reached[i]->end()) {
        reached.insert_range(llvm::successors(reached[i]));
      } else if (mayEndWait(*first, hasLeftLoop)) {
        return true;
      }
    }
    return false;
  }

  const BlockOrder& order_;
  const LaneAnalysis* lanes_;
  llvm::SmallVector<llvm::Loop*, 4> loops_;
  llvm::SetVector<const Instruction*> polls_;
};

}  // namespace

bool spinsForOtherLanes(const LaneAnalysis& analysis) {
  return Waits(analysis.order(), &analysis).needParked(analysis.schedule());
}

bool spinsForOtherWarps(llvm::Function& kernel) {
  const GroupAnalysis analysis(kernel);
  return Waits(analysis.order(), nullptr).needParked(analysis.schedule());
}

}  // namespace anywarp::compiler
