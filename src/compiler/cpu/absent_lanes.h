#pragma once

#include <map>

#include "compiler/cpu/warp_builder.h"
#include "compiler/passes/forward_progress.h"

namespace anywarp::compiler {

/// Parked lanes cannot come while a warp operation or a barrier waits for them. That is harmless if
/// they go on to exit. This writes the checks that stop the kernel if they do not.
class AbsentLanes {
 public:
  /// The <32 x i1> of the lanes that are parked at a block.
  using ParkedAt = llvm::function_ref<llvm::Value*(unsigned block)>;

  AbsentLanes(llvm::Function& original, WarpBuilder& warp) : original_(original), warp_(warp) {}

  /// At the function's entry.
  void start();
  /// Before each intrinsic, of the block with that index.
  void check(llvm::CallInst& call, unsigned block, ParkedAt parkedAt);

 private:
  struct Kind {
    BlockSet beforeMatch;
    llvm::AllocaInst* missed = nullptr;  // the lanes that an operation has gone on without
    std::pair<const llvm::BasicBlock*, const llvm::Value*> lastChecked;  // a block, and members
  };

  /// Those from which parked lanes may come to an operation that matches the call.
  llvm::SmallVector<unsigned> parkingPlaces(const llvm::CallInst& call, unsigned block);
  llvm::Value* namedBy(llvm::Value* members);
  void trapIfAny(llvm::Value* bits, Trap trap);

  llvm::Function& original_;
  WarpBuilder& warp_;
  std::map<Intrinsic, Kind> kinds_;
};

}  // namespace anywarp::compiler
