#include "compiler/gpu/sync/spin_partners.h"

#include "compiler/gpu/sync/group_analysis.h"
#include "compiler/passes/polling.h"
#include "compiler/passes/synchronization.h"

namespace anywarp::compiler {
namespace {

bool writesAtomically(const llvm::Instruction& instruction) {
  return writesForOthers(instruction) &&
         (instruction.isAtomic() || calledDefinition(instruction) != nullptr);
}

/// Whether a thread can come to such a write before it waits for at least `others`.
bool goesOnToWrite(const llvm::BasicBlock* start, InstructionTest writes, Participants others) {
  llvm::SetVector<const llvm::BasicBlock*> reached;
  reached.insert(start);
  for (size_t i = 0; i < reached.size(); ++i) {
    const auto first = llvm::find_if(*reached[i], [&](const llvm::Instruction& each) {
      return writes(each) || participantsOf(each) >= others;
    });
    if (first == reached[i]->end()) {
      reached.insert_range(llvm::successors(reached[i]));
    } else if (writes(*first)) {
      return true;
    }
  }
  return false;
}

bool spinsForParked(const BlockOrder& order, const LaneSchedule& schedule, Participants others) {
  return llvm::any_of(order.loops().getLoopsInPreorder(), [&](const llvm::Loop* loop) {
    if (!mayWait(*loop, order.dominators())) {
      return false;
    }
    llvm::SmallVector<llvm::BasicBlock*> exits;
    loop->getExitBlocks(exits);
    const auto& parked = schedule.parked(order.indexOf(loop->getHeader()));
    return llvm::any_of(llvm::make_first_range(parked), [&](unsigned place) {
      const llvm::BasicBlock* block = order.block(place);
      return goesOnToWrite(
          block, llvm::is_contained(exits, block) ? writesForOthers : writesAtomically, others);
    });
  });
}

}  // namespace

bool spinsForOtherLanes(const LaneAnalysis& analysis) {
  return spinsForParked(analysis.order(), analysis.schedule(), Participants::WholeWarp);
}

bool spinsForOtherWarps(llvm::Function& kernel) {
  const GroupAnalysis analysis(kernel);
  return spinsForParked(analysis.order(), analysis.schedule(), Participants::Block);
}

}  // namespace anywarp::compiler
