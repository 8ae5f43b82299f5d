#include "math/solver/footprint.h"

namespace anywarp::math {
namespace {

/// The first range that ends after the address.
auto firstEndingAfter(auto& ranges, Address address) {
  const auto next = ranges.upper_bound(address);
  return next != ranges.begin() && std::prev(next)->second > address ? std::prev(next) : next;
}

}  // namespace

bool Footprint::admits(const CallOperands& call) const {
  for (const CallOperand& operand : call.all) {
    for (size_t use = 0; use < byUse_.size() && operand.place.size() > 0; ++use) {
      const bool mayShare =
          operand.use != CallOperand::Use::Written && use == static_cast<size_t>(operand.use);
      const auto range = firstEndingAfter(byUse_[use], operand.place.data);
      if (!mayShare && range != byUse_[use].end() && range->first < operand.end()) {
        return false;
      }
    }
  }
  return true;
}

void Footprint::add(const CallOperands& call) {
  for (const CallOperand& operand : call.all) {
    if (operand.place.size() == 0) {
      continue;
    }
    Ranges& ranges = byUse_.at(static_cast<size_t>(operand.use));
    Address start = operand.place.data;
    Address end = operand.end();
    auto range = firstEndingAfter(ranges, start);
    for (; range != ranges.end() && range->first < end; range = ranges.erase(range)) {
      start = std::min(start, range->first);
      end = std::max(end, range->second);
    }
    ranges.emplace_hint(range, start, end);
  }
}

}  // namespace anywarp::math
