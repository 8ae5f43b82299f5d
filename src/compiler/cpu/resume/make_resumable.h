#pragma once

#include <vector>

#include "compiler/ir/pipeline.h"
#include "protocol/cpu_abi.h"

namespace anywarp::compiler {

/// A place where a warp starts or goes on. Point 0 is the start; as a destination, it is the exit.
struct ResumePoint {
  cpu::Suspension reason = cpu::Suspension::Exit;  // why a warp stops here
  llvm::SmallVector<uint32_t, 2> successors;       // the points at which it can stop next
};

struct ResumableKernel {
  /// Runs a warp from the point in kPointArgument, and returns the point at which it stops.
  llvm::Function* step = nullptr;
  std::vector<ResumePoint> points;
  uint32_t frameBytes = 0;
  bool suspendTogether = false;  // see WarpUniformity, for this and the next
  bool exitTogether = false;
  bool mayBailOut = false;  // such a warp seems to exit, but still needs its frame
  /// Values that all warps of a block hold in common. A step reads them from an array at
  /// kCommonInArgument, and leaves them in another at kCommonOutArgument.
  llvm::SmallVector<llvm::Type*> commonValues;
};

/// Makes the kernel's warp function return at each Suspend. Values that live across one go into the
/// frame, from `usedBytes` on; without `keepCommon`, even those that all warps have in common.
ResumableKernel makeResumable(const Pipeline& pipeline, llvm::Function& function,
                              uint32_t usedBytes, bool keepCommon);

}  // namespace anywarp::compiler
