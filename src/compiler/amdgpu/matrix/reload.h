#pragma once

#include "compiler/amdgpu/matrix/other_lanes.h"
#include "compiler/amdgpu/matrix/relayout.h"
#include "compiler/gpu/matrix/tile_exchange.h"

namespace anywarp::compiler::amdgpu {

/// What relayout() would give, if the registers were all loaded together: each lane then loads its
/// own new registers, at that place and from the addresses that their old lanes had. `gatherWarp`
/// is told of the place. It takes ldmatrix, and plain loads of whole registers.
std::optional<Registers> reload(const Registers& registers, const Layout& from, const Layout& to,
                                const Waves& waves, OtherLanes& lanes,
                                llvm::function_ref<void(llvm::IRBuilderBase&)> gatherWarp);

}  // namespace anywarp::compiler::amdgpu
