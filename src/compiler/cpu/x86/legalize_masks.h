#pragma once

#include "compiler/ir/llvm.h"

namespace anywarp::compiler {

/// For a processor without mask registers, where a mask is a vector of words that are all ones or
/// all zeros. LLVM would keep a <32 x i1> as 32 bytes, packing each comparison and unpacking it for
/// each use; this carries masks as words instead. LLVM's passes would undo it, so it runs after
/// them. It assumes that nothing later makes use of poison in an inactive lane.
void carryMasksAsWords(llvm::Function& function);

/// Such processors store under a mask very slowly, and load bytes under one not at all. A store
/// whose mask turns out full becomes a plain one, and an access with a constant mask becomes plain
/// ones. It assumes that what lies between the wanted elements of one load can be read.
void avoidMaskedAccesses(llvm::Function& function);

/// Says that a masked store may read the elements that it skips, and write them back. That is only
/// done in avoidMaskedAccesses(), when no other warp's code can get between the two any more.
void allowWritingBack(llvm::CallInst& store);

}  // namespace anywarp::compiler
