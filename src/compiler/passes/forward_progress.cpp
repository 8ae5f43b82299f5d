#include "compiler/passes/forward_progress.h"

#include <llvm/ADT/BitVector.h>

#include "compiler/passes/lane_columns.h"
#include "compiler/passes/polling.h"

namespace anywarp::compiler {
namespace {

using llvm::BasicBlock;
using llvm::Instruction;

bool waitsForLanes(const Instruction& instruction) { return mayMeet(instruction, instruction); }

/// Whether a write by one lane can be what another lane of its warp reads in the loop. In a
/// look-back over blocks it cannot: each lane keeps to its own column of a table.
bool mayRelease(const Instruction& write, const llvm::Loop& loop, const LaneAnalysis& analysis) {
  return llvm::any_of(loop.blocks(), [&](const BasicBlock* block) {
    return llvm::any_of(*block, [&](const Instruction& read) {
      return read.isAtomic() && !read.use_empty() && !staysInOwnLane(read, write, analysis);
    });
  });
}

/// Whether lanes parked while the loop spins could go on to the write that it waits for.
bool parkedLanesMayRelease(const llvm::Loop& loop, const LaneAnalysis& analysis) {
  const BlockOrder& order = analysis.order();
  llvm::SetVector<const BasicBlock*> reached;
  for (const auto& [target, time] : analysis.schedule().parked(order.indexOf(loop.getHeader()))) {
    reached.insert(order.block(target));
  }
  for (size_t i = 0; i < reached.size(); ++i) {
    const auto stop = llvm::find_if(*reached[i], [&](const Instruction& instruction) {
      return waitsForLanes(instruction) ||
             (instruction.isAtomic() && !llvm::isa<llvm::LoadInst, llvm::FenceInst>(instruction) &&
              mayRelease(instruction, loop, analysis));
    });
    if (stop == reached[i]->end()) {
      reached.insert_range(llvm::successors(reached[i]));
    } else if (stop->isAtomic()) {
      return true;
    }
  }
  return false;
}

/// Marks the blocks that lanes in `blocks` can come to before any loop starts again.
void extendForward(llvm::BitVector& blocks, const BlockOrder& order) {
  for (int index = blocks.find_first(); index >= 0; index = blocks.find_next(index)) {
    for (const BasicBlock* successor : llvm::successors(order.block(index))) {
      if (order.indexOf(successor) > static_cast<unsigned>(index)) {
        blocks.set(order.indexOf(successor));
        continue;
      }
      llvm::SmallVector<BasicBlock*> exits;
      order.loops().getLoopFor(successor)->getExitBlocks(exits);
      for (const BasicBlock* exit : exits) {
        blocks.set(order.indexOf(exit));
      }
    }
  }
}

/// Whether lanes at the two operations are bound to wait for each other. Masks that are computed
/// at run time usually name the lanes of one arm, and are checked then.
bool mustMeet(const Instruction& first, const Instruction& second, const LaneAnalysis& analysis) {
  if (!mayMeet(first, second)) {
    return false;
  }
  return isBarrier(*intrinsicOf(first)) || (first.getOperand(0) == second.getOperand(0) &&
                                            analysis.shape(first.getOperand(0)).isUniform() &&
                                            intrinsicOf(*first.getOperand(0)) == std::nullopt);
}

bool meetsOnAnotherArm(unsigned index, const LaneAnalysis& analysis, const BlockSet& beforeWaits) {
  const BlockOrder& order = analysis.order();
  llvm::BitVector others(order.size());
  for (const auto& [target, time] : analysis.schedule().parked(index)) {
    if (beforeWaits.contains(order.block(target))) {
      others.set(target);
    }
  }
  if (others.none()) {
    return false;
  }
  llvm::BitVector own(order.size());
  own.set(index);
  extendForward(own, order);
  extendForward(others, order);
  for (const unsigned other : others.reset(own).set_bits()) {
    for (const Instruction& second : llvm::make_filter_range(*order.block(other), waitsForLanes)) {
      if (llvm::any_of(*order.block(index), [&](const Instruction& first) {
            return mustMeet(first, second, analysis);
          })) {
        return true;
      }
    }
  }
  return false;
}

}  // namespace

bool mayMeet(const Instruction& first, const Instruction& second) {
  const auto one = intrinsicOf(first);
  const auto other = one ? intrinsicOf(second) : std::nullopt;
  return other && (takesMembers(*one) ? one == other : isBarrier(*one) && isBarrier(*other));
}

bool spinsOnOwnWarp(const LaneAnalysis& analysis) {
  const BlockOrder& order = analysis.order();
  return llvm::any_of(order.loops().getLoopsInPreorder(), [&](const llvm::Loop* loop) {
    return spins(*loop, order.dominators()) && parkedLanesMayRelease(*loop, analysis);
  });
}

std::optional<std::string> needsIndependentLanes(llvm::Function& function,
                                                 const LaneAnalysis& analysis) {
  const BlockOrder& order = analysis.order();
  if (spinsOnOwnWarp(analysis)) {
    return "lanes of one warp may wait for each other in a spin loop";
  }
  const BlockSet beforeWaits = blocksReaching(function, waitsForLanes);
  for (unsigned index = 0; index < order.size(); ++index) {
    if (llvm::any_of(*order.block(index), waitsForLanes) &&
        meetsOnAnotherArm(index, analysis, beforeWaits)) {
      return "both arms of a divergent branch hold matching barriers or warp operations";
    }
  }
  return std::nullopt;
}

}  // namespace anywarp::compiler
