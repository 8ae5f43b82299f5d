#pragma once

#include <vector>

#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// Loads, or stores, that are widened as one. The fields of a struct or of a PTX vector are each
/// strided across lanes, but together they are dense.
struct AccessGroup {
  llvm::Value* root = nullptr;  // the address, less its constant part
  llvm::SmallVector<llvm::Instruction*, 4> members;
  llvm::SmallVector<int64_t, 4> displacements;  // each member's constant part

  bool stores() const { return llvm::isa<llvm::StoreInst>(members[0]); }
  unsigned space() const { return llvm::getLoadStoreAddressSpace(members[0]); }
  unsigned elementBytes() const;

  /// The member at whose place all of them run.
  llvm::Instruction* leader() const { return stores() ? members.back() : members.front(); }
};

/// Puts each load and store of the block into one group. Without `merge`, each is alone in its own.
///
/// Merging moves loads up and stores down, but never past an access that could see it, nor past a
/// place where the warp may bail out. It assumes that lanes which are not synchronized do not
/// overwrite each other's weak stores.
std::vector<AccessGroup> groupAccesses(llvm::BasicBlock& block, const LaneAnalysis& analysis,
                                       bool merge, InstructionTest mayBailOut = nullptr);

}  // namespace anywarp::compiler
