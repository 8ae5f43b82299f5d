#pragma once

#include "compiler/lower/site.h"

namespace anywarp::compiler::lowering {

/// One thread arrives at the mbarrier object at `barrier`.
void arriveAtMbarrier(const Address& barrier);

}  // namespace anywarp::compiler::lowering
