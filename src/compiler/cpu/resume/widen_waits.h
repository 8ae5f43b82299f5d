#pragma once

#include "compiler/cpu/resume/bailout_writer.h"

namespace anywarp::compiler {

/// Writes the test at each Wait of a kernel, and the bailout behind it.
class WaitWidener {
 public:
  WaitWidener(WarpBuilder& warp, const Parking& parking)
      : warp_(warp), ir_(warp.ir), lanesAt_(parking.lanesAt), bailouts_(warp, parking) {}

  /// At the kernel's entry. Other functions have no waits.
  void start(const BailoutPlan& plan);

  /// At the end of each block, which may lead into a loop that polls.
  void leaveBlock(const llvm::BasicBlock& block);

  /// Before a barrier or a warp operation: bails out if it waits for a parked lane.
  void checkMembers(const Wait& wait);

  /// In place of a loop's Yield. While lanes leave the loop, it goes on at once. Otherwise other
  /// warps get a turn; and parked lanes, by a bailout, after many rounds or two without any effect.
  void endRound(const Wait& wait);

  /// After the last block.
  void finish() { bailouts_.finish(); }

 private:
  /// Variables of one loop.
  struct Rounds {
    llvm::AllocaInst* lanes = nullptr;  // those that began the round
    llvm::AllocaInst* count = nullptr;  // the rounds for which they have stayed the same
    llvm::AllocaInst* state = nullptr;  // a hash of stateOfPoll()
  };

  void startCounting(const Rounds& rounds);
  llvm::Value* hasWaitedEnough(const Wait& wait, const Rounds& rounds, llvm::Value* count);
  llvm::Value* hashOf(llvm::ArrayRef<llvm::Value*> values);
  llvm::Value* parkedLanes(const Wait& wait);
  void bailOutIf(llvm::Value* condition, const Wait& wait);

  WarpBuilder& warp_;
  llvm::IRBuilder<>& ir_;
  std::function<llvm::Value*(unsigned block)> lanesAt_;
  BailoutWriter bailouts_;
  llvm::DenseMap<const llvm::BasicBlock*, Rounds> roundsByPreheader_;
};

}  // namespace anywarp::compiler
