#pragma once

#include "compiler/lower/site.h"

namespace anywarp::compiler::lowering {

/// Takes the state space, and gives the shared address that the operand holds.
Address readMbarrier(Site& site, size_t index);

/// One thread arrives at the mbarrier object at `barrier`.
void arriveAtMbarrier(const Address& barrier);

}  // namespace anywarp::compiler::lowering
