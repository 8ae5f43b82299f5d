// The modifiers that memory instructions share (ISA 8, 9.7.9.1 and 9.7.9.2).
#pragma once

#include "compiler/lower/site.h"

namespace anywarp::compiler::lowering {

/// .relaxed, .acquire, .release or .acq_rel.
std::optional<llvm::AtomicOrdering> takeOrdering(Site& site);

/// .cta, .cluster, .gpu or .sys; the last if none is there. A cluster has no scope of its own in
/// thread IR. Its blocks see each other's shared memory as one block would.
llvm::SyncScope::ID takeScope(Site& site, Space space);

/// Takes the hints for a GPU's caches, and the policy that may stand at `policyOperand`.
void takeCacheHints(Site& site, size_t policyOperand);

}  // namespace anywarp::compiler::lowering
