// Once a function's entry has edges to its resume points, some uses are *cut off*: their definition
// no longer dominates them. Each of these repairs some of them, and the last repairs all the rest.
//
// `order` is from before the entry got those edges. No edge is critical.
#pragma once

#include "compiler/cpu/resume/warp_uniformity.h"

namespace anywarp::compiler {

/// Computes values again where that is cheaper than keeping them. With `keepCommon`, a common
/// operand counts as free. Of memory, it assumes only that parameters and constants do not change.
void recomputeCheapValues(llvm::Function& function, const BlockOrder& order,
                          const WarpUniformity& uniformity, bool keepCommon);

/// Addresses of scratch memory cannot be kept, as each step has a stack frame of its own.
void recomputeStackAddresses(llvm::Function& function, const BlockOrder& order);

/// Passes common scalars through ResumableKernel::commonValues, and returns their types. It assumes
/// WarpUniformity::suspendTogether(): the warp that stores a value last speaks for all.
llvm::SmallVector<llvm::Type*> carryCommonValues(llvm::Function& function, const BlockOrder& order,
                                                 const WarpUniformity& uniformity);

/// Keeps values in the warp's frame, from `usedBytes` on. Returns the bytes used. Sharing slots
/// assumes that a warp runs blocks in `order`, and goes back only to the header of a loop.
uint32_t saveInFrame(llvm::Function& function, const BlockOrder& order, uint32_t usedBytes,
                     bool shareSlots);

/// The uses that are cut off, and where to repair them.
class CutUses {
 public:
  CutUses(llvm::Function& function, const BlockOrder& order);

  bool isCut(const llvm::Use& use) const;
  llvm::SmallVector<llvm::Use*> all() const;

  /// The instruction before which a use needs its value: outside any loop that never suspends.
  llvm::Instruction* placeOf(const llvm::Use& use) const;

 private:
  const BlockOrder& order_;
  llvm::DominatorTree dominators_;
  llvm::SmallPtrSet<const llvm::Loop*, 8> suspendingLoops_;
};

}  // namespace anywarp::compiler
