#pragma once

#include "compiler/ir/pipeline.h"
#include "compiler/passes/block_order.h"

namespace anywarp::compiler {

/// Repairs the uses that a resume point has cut off from their definitions: cheap values are
/// computed again, and the rest are kept in the frame, from `usedBytes` on. Returns the bytes used.
///
/// `order` is from before the entry got its edges to the resume points. No edge is critical.
uint32_t saveValues(const Pipeline& pipeline, llvm::Function& function, const BlockOrder& order,
                    uint32_t usedBytes);

}  // namespace anywarp::compiler
