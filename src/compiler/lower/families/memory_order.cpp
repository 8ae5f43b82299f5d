#include "compiler/lower/families/memory_order.h"

#include <array>

namespace anywarp::compiler::lowering {

std::optional<llvm::AtomicOrdering> takeOrdering(Site& site) {
  static constexpr std::array kOrderings = std::to_array<Choice<llvm::AtomicOrdering>>({
      {"relaxed", llvm::AtomicOrdering::Monotonic},
      {"acquire", llvm::AtomicOrdering::Acquire},
      {"release", llvm::AtomicOrdering::Release},
      {"acq_rel", llvm::AtomicOrdering::AcquireRelease},
  });
  const auto* row = site.takeRow(kOrderings);
  return row != nullptr ? std::optional(row->value) : std::nullopt;
}

llvm::SyncScope::ID takeScope(Site& site, Space space) {
  const std::string_view scope = site.takeAny({"cta", "cluster", "gpu", "sys"});
  if (scope == "sys") {
    site.function().module().noteSystemScope();
  }
  return scope == "cta" || space == kSharedSpace ? llvm::SyncScope::SingleThread
                                                 : llvm::SyncScope::System;
}

void takeCacheHints(Site& site, size_t policyOperand) {
  site.takeAny({"L1::evict_normal", "L1::evict_unchanged", "L1::evict_first", "L1::evict_last",
                "L1::no_allocate"});
  site.takeAny({"L2::evict_normal", "L2::evict_first", "L2::evict_last"});
  site.takeAny({"L2::64B", "L2::128B", "L2::256B"});
  if (site.take("L2::cache_hint") && policyOperand < site.operandCount()) {
    site.read(policyOperand, Type::B64);
  }
}

}  // namespace anywarp::compiler::lowering
