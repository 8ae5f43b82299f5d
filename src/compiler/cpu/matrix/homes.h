// Routines take a warp's registers from memory, and each call costs the caller all of the
// processor's vector registers. LLVM would copy a register to a spill slot, from there to where the
// routine wants it, and to the frame and back at each barrier. Instead it gets one *home* in
// memory, which it shares with the phis that it flows through.
#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

class Homes {
 public:
  explicit Homes(llvm::Function& function) : function_(function) {}

  /// Where a register lies, for the next call.
  llvm::Value* placeOf(llvm::IRBuilderBase& ir, llvm::Value* value);

  /// For the next call to fill. It may be a place that was asked for earlier, so the routine must
  /// have read those before it writes this one.
  llvm::Value* newPlace(llvm::IRBuilderBase& ir);
  /// After that call, the register that it left there.
  llvm::Value* contentOf(llvm::IRBuilderBase& ir, llvm::Value* place, llvm::Type* type);

  /// Gives homes to all those, and to floats that outlast a call. What outlasts a suspension goes
  /// into the warp's frame, from `usedBytes` on. Returns the bytes used.
  uint32_t settle(uint32_t usedBytes);

  /// A pointer that is yet to be decided, and the register that it points to.
  struct Place {
    llvm::Instruction* pointer;
    llvm::WeakTrackingVH value;
  };

 private:
  llvm::Function& function_;
  std::vector<Place> read_;
  std::vector<Place> written_;
};

}  // namespace anywarp::compiler
