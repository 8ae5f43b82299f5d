// Which lane each lane reads, for DPP and for the instructions that only move between lanes.
#pragma once

#include <optional>

#include "decode/statement.h"

namespace simulator {

struct Permutation {
  static constexpr uint8_t kNowhere = 0xff;

  std::array<uint8_t, kMostLanes> from{};
  uint64_t enabled = ~uint64_t{0};
  bool readsInactive = false;
  bool zeroes = true;  // a lane with nothing to read gets zero, or else is not written

  /// DPP16 or DPP8, if the statement has either.
  static std::optional<Permutation> take(Statement& statement);

  /// Returns the lanes that are to be written. The two registers must differ.
  uint64_t apply(const Wave& wave, const Lanes& source, Lanes& result) const;
  void move(Wave& wave, unsigned result, unsigned source) const;
};

}  // namespace simulator
