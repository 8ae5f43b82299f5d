#pragma once

#include "compiler/lower/site.h"

namespace anywarp::compiler::lowering {

/// One thread arrives at the mbarrier object at `barrier`.
void arriveAtMbarrier(const Address& barrier);

/// The modifier by which an asynchronous operation reports its bytes to an mbarrier object.
inline constexpr std::string_view kCompletesBytes = "mbarrier::complete_tx::bytes";

/// The complete-tx operation.
void completeTransactions(const Address& barrier, Expr bytes);

/// The end of st.async and red.async, whose third operand is the barrier.
void completeAsyncAccess(Site& site, uint32_t bytes);

}  // namespace anywarp::compiler::lowering
