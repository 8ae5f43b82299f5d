// Where a block's threads lie in the waves of a workgroup, which has one dimension.
#pragma once

#include <array>

#include "compiler/amdgpu/native.h"

namespace anywarp::compiler::amdgpu {

enum class Packing : uint8_t {
  Single,  // a wave is one warp, or the block has no second one
  Pairs,   // a wave of 64 has two warps, which run in step
  Apart,   // it has one, and its upper half ends at once
  /// It has one, and its upper half runs the same threads again, to hold half of each matrix. See
  /// mirrorAtomics().
  Mirrored,
};

inline constexpr uint32_t kMostWorkItems = 1024;

struct Waves {
  const Target& target;
  uint32_t threads = 0;
  Packing packing = Packing::Single;

  static Waves densest(const Target& target, uint32_t threads);

  /// Whether a workgroup has room for a wave for each warp.
  bool canSpread() const;
  bool isSpread() const { return packing >= Packing::Apart; }
  uint32_t workItems() const;

  Expr workItem(llvm::IRBuilderBase& ir) const;
  /// Of the block, in CUDA's order.
  Expr thread(llvm::IRBuilderBase& ir) const;
  /// Of the wave.
  Expr hardwareLane(llvm::IRBuilderBase& ir) const;
};

/// Puts in the block's size, and states thread indices in terms of Lane and Warp.
void layOutBlock(llvm::Function& function, const std::array<uint32_t, 3>& block);

/// Ends the work-items that have no thread. It comes after all that adds code to the kernel's
/// start.
void dismissSpareLanes(llvm::Function& kernel, const Waves& waves);

/// Leaves none of thread IR's intrinsics for indices and sizes.
void lowerIndices(llvm::Function& function, const Waves& waves);

/// Of the dispatch, which is a part of the grid.
Expr workgroupIndex(llvm::IRBuilderBase& ir, uint32_t axis);

/// For Packing::Mirrored, in which both halves of a wave make the same plain accesses. Only the
/// lower makes the atomic ones, and it hands their results to the upper.
void mirrorAtomics(llvm::Function& function, const Waves& waves);

}  // namespace anywarp::compiler::amdgpu
