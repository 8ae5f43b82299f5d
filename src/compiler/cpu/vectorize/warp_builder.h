#pragma once

#include "compiler/cpu/target.h"
#include "compiler/cpu/vectorize/lane_values.h"
#include "compiler/ir/pipeline.h"

namespace anywarp::compiler {

inline constexpr llvm::Align kScratchAlignment = llvm::Align::Constant<64>();

enum class Odds : uint8_t { Long, Even };

/// Writes warp code: what the widening of every kind of instruction needs.
///
/// Code only ever runs with at least one active lane, so a scalar load or division that stands for
/// all lanes is safe. Inactive lanes of a vector hold anything, poison included.
class WarpBuilder {
 public:
  using Results = llvm::SmallVector<llvm::Value*, 4>;

  WarpBuilder(llvm::Function& function, const LaneAnalysis& analysis, const Target& target,
              const Pipeline& pipeline);

  llvm::IRBuilder<> ir;
  LaneValues values;
  const LaneAnalysis& analysis;
  const Target& target;
  const Pipeline& pipeline;
  llvm::Value* mask = nullptr;  // the active lanes, a <32 x i1>

  bool allLanesActive() const;
  llvm::Value* bitsOf(llvm::Value* lanes);
  llvm::Value* any(llvm::Value* lanes);
  llvm::Value* all(llvm::Value* lanes);
  /// The active lanes in which a <32 x i1> is true.
  llvm::Value* activeAnd(llvm::Value* condition);
  llvm::Value* lowestLane(llvm::Value* bits);
  /// A select of vectors, or of structs of them.
  llvm::Value* blend(llvm::Value* lanes, llvm::Value* chosen, llvm::Value* otherwise);

  /// A new block, placed after the current one.
  llvm::BasicBlock* newBlock(const llvm::Twine& name);
  llvm::AllocaInst* variable(llvm::Type* type, llvm::Align alignment = llvm::Align(1));
  /// Ends the current block with a jump to the kernel's one return.
  void exitKernel();

  /// Runs `usual` if the condition holds, and otherwise `rare`, and merges what they return.
  Results branch(llvm::Value* condition, llvm::function_ref<Results()> usual,
                 llvm::function_ref<Results()> rare, Odds odds = Odds::Long);

  /// Runs `body` for each active lane in turn, on that lane's elements of `inputs`. Returns vectors
  /// of what it returned.
  Results forEachLane(llvm::ArrayRef<llvm::Value*> inputs,
                      llvm::function_ref<Results(llvm::ArrayRef<llvm::Value*>)> body);

  /// Runs `body` once for each set of active lanes with equal `keys`, given that set and its key.
  /// It returns an i32, which those lanes get in the vector that is returned.
  llvm::Value* forEachKey(llvm::Value* keys,
                          llvm::function_ref<llvm::Value*(llvm::Value*, llvm::Value*)> body);

  /// Whether the function has room for so many more operations written out for each lane.
  bool mayUnroll(unsigned operations) const;
  void countUnrolled() { ++unrolled_; }
  /// Whether it has room for one more test of widen_runs.h, which is then counted.
  bool takeRunTest();

  /// Room for one vector on the stack. The next instruction's code reuses it.
  llvm::Value* scratch();
  void releaseScratch() { scratchInUse_ = 0; }

 private:
  llvm::Function& function_;
  llvm::BasicBlock* exit_ = nullptr;
  llvm::SmallVector<llvm::AllocaInst*> scratch_;
  unsigned scratchInUse_ = 0;
  unsigned unrolled_ = 0;
  unsigned runTests_ = 0;
};

}  // namespace anywarp::compiler
