#pragma once

#include <llvm/ADT/DenseSet.h>

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// Has variables share memory where they are never live at once. Each use of one either reads it,
/// or is among `writes` and writes all of it. All blocks are reachable.
void shareStackSlots(llvm::Function& function, llvm::ArrayRef<llvm::AllocaInst*> variables,
                     const llvm::DenseSet<const llvm::Use*>& writes);

}  // namespace anywarp::compiler
