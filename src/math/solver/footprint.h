#pragma once

#include <map>

#include "math/solver/call_operands.h"

namespace anywarp::math {

/// The memory that some calls use. A matrix counts from its first element to its last.
class Footprint {
 public:
  /// Whether it may run at the same time as they do.
  bool admits(const CallOperands& call) const;
  void add(const CallOperands& call);

 private:
  /// Their ends by their starts. They do not overlap.
  using Ranges = std::map<Address, Address>;

  std::array<Ranges, 3> byUse_;
};

}  // namespace anywarp::math
