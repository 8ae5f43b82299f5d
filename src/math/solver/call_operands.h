// What a call reads and writes, so that it can be compared with others and moved into a batch.
#pragma once

#include <optional>
#include <vector>

#include "math/solver/gather.h"

namespace anywarp::math {

struct CallOperand {
  /// Calls may share the place of their `info`, where the last one's stays.
  enum class Use { Read, Written, Info };

  Matrix place;  // empty if it is absent
  Use use;

  Address end() const { return place.address(place.rows, place.columns - 1); }
};

struct CallOperands {
  /// Nothing if the call is a batch already, or returns a result to the host.
  static std::optional<CallOperands> of(SolverCall call);

  /// Whether they differ only in their addresses.
  bool hasFormOf(const CallOperands& other) const;

  size_t routine;
  std::array<int64_t, 3> options;
  std::vector<CallOperand> all;
};

/// The same call for `count` members, which follow each other from these places on, without gaps.
SolverCall withOperands(SolverCall call, const std::vector<Matrix>& places, int64_t count);

SolverCall withoutInfo(SolverCall call);

}  // namespace anywarp::math
