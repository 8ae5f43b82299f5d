#pragma once

#include "compiler/spirv/shader_ir.h"

namespace anywarp::compiler::spirv {

/// Makes compare-and-swap loops of the atomic operations that the device lacks, or puts them under
/// locks, and gives fences their SPIR-V form. Needs resolved spaces.
void lowerAtomics(llvm::Function& kernel, const Traits& traits);

/// The scope of an atomic access.
spv::Scope scopeOf(const llvm::Instruction& access);

}  // namespace anywarp::compiler::spirv
