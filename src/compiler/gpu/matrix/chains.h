// Sums that go from one product into the next, also through phis, stay in the device's tiles.
#pragma once

#include <deque>
#include <map>

#include "compiler/gpu/matrix/tile_exchange.h"
#include "compiler/passes/lane_analysis.h"

namespace anywarp::compiler {

/// A matrix of sums: a product's results, or phis of one block that take such a matrix.
struct Sums {
  Fragment fragment;
  Registers registers;
  llvm::CallInst* product = nullptr;  // null for phis
  bool isAddedTo = false;             // it is, or may become, the C of a product
  bool inTiles = true;
  Tiles tiles;

  llvm::BasicBlock* block() const;
  /// Of phis.
  Registers comingFrom(const llvm::BasicBlock* predecessor) const;
};

class Chains {
 public:
  /// Every product in the kernel must have a unit.
  Chains(const LaneAnalysis& analysis, const MatrixCores& cores);

  /// The products, each after those that dominate it, and then the phis.
  auto inTiles() { return llvm::make_filter_range(all_, std::mem_fn(&Sums::inTiles)); }

  /// The sums that these are the registers of, if they are in tiles of that grid.
  Sums* find(const Registers& registers, const TileGrid& grid) const;

 private:
  void add(const Sums& sums);
  void addPhisTaking(const Sums& sums);
  bool runsWholeWarps(const llvm::BasicBlock* block) const;
  llvm::SmallVector<Sums*> sourcesOf(const Sums& phis) const;
  void markAddends();

  const LaneAnalysis& analysis_;
  std::deque<Sums> all_;
  std::map<Registers, Sums*> byRegisters_;
  llvm::DenseSet<const llvm::Value*> taken_;  // the phis that are part of some sums
};

}  // namespace anywarp::compiler
