// The bulk forms of cp and st. Each is done at once, so there is never one to wait for.
#pragma once

#include "compiler/lower/site.h"
#include "protocol/bulk_copy.h"

namespace anywarp::compiler::lowering {

// The modifiers .async and .bulk have been taken.
void lowerBulkCopy(Site& site);
void lowerBulkStore(Site& site);
void lowerTensorCopy(Site& site);

// What plain copies and those of tensors have in common.

enum class Direction { GlobalToShared, SharedToShared, SharedToGlobal };

/// Takes the two state spaces, and the completion mechanism that goes with them.
Direction takeDirection(Site& site);
/// None unless it is cp.reduce.
BulkReduction takeBulkReduction(Site& site);
/// Takes the cache policy, if there is one, from operand `next`, and moves on.
void takeCachePolicy(Site& site, size_t& next);

/// The place as a service takes it.
Expr genericAddress(const Address& place);

/// Fills `to`, and tells `barrier` of the bytes that `copy` gives. With .multicast::cluster it does
/// so in each block that the mask in operand `next` names, and moves on.
void deliver(Site& site, const Address& to, const Address& barrier, size_t& next,
             llvm::function_ref<Expr(const Address& to)> copy);

}  // namespace anywarp::compiler::lowering
