#pragma once

#include "compiler/cpu/resume/bailout_plan.h"
#include "compiler/cpu/vectorize/warp_builder.h"

namespace anywarp::compiler {

/// What the vectorizer keeps for the lanes that are parked at a block.
struct Parking {
  std::function<llvm::Value*(unsigned block)> lanesAt;  // a <32 x i1>
  std::function<void(llvm::PHINode&)> definePhi;        // as what its lanes have brought so far
};

/// Writes the warp code that stores a warp's state and hands it over.
///
/// Neighbouring waits have most of their live values in common, so their ways out join in a tree,
/// and each value is stored as near its root as can be. The code then grows with the number of
/// waits plus that of values, and not with their product.
class BailoutWriter {
 public:
  BailoutWriter(WarpBuilder& warp, Parking parking)
      : warp_(warp), ir_(warp.ir), parking_(std::move(parking)) {}

  void start(const BailoutPlan& plan);
  /// Makes the current block a way out. It stays open until finish().
  void leave(const Wait& wait);
  void finish();

 private:
  struct WayOut {
    llvm::BasicBlock* block = nullptr;
    llvm::SetVector<llvm::Value*> unstored;
  };

  void join(llvm::MutableArrayRef<WayOut> ways, llvm::BasicBlock* next);
  void storeValue(llvm::Value* value);
  void storeAt(llvm::Value* stored, size_t offset);

  WarpBuilder& warp_;
  llvm::IRBuilder<>& ir_;
  Parking parking_;
  const BailoutPlan* plan_ = nullptr;
  llvm::AllocaInst* state_ = nullptr;
  std::vector<WayOut> ways_;
};

}  // namespace anywarp::compiler
