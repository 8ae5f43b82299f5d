#include "vector/permutation.h"

namespace simulator {
namespace {

constexpr unsigned kNoLane = Permutation::kNowhere;

/// A lane of the same row of 16.
constexpr unsigned inRow(unsigned lane, unsigned position) {
  return position < 16 ? (lane & ~15U) | position : kNoLane;
}

struct DppControl {
  std::string_view name;
  unsigned (*from)(unsigned lane, unsigned n);
};

constexpr auto kDppControls = std::to_array<DppControl>({
    {"row_shl", [](unsigned lane, unsigned n) { return inRow(lane, lane % 16 + n); }},
    {"row_shr", [](unsigned lane, unsigned n) { return inRow(lane, lane % 16 - n); }},
    {"row_ror", [](unsigned lane, unsigned n) { return inRow(lane, (lane - n) % 16); }},
    {"row_mirror", [](unsigned lane, unsigned) { return lane ^ 15; }},
    {"row_half_mirror", [](unsigned lane, unsigned) { return lane ^ 7; }},
    {"row_share", inRow},
    {"row_newbcast", inRow},
    {"row_xmask", [](unsigned lane, unsigned n) { return lane ^ n; }},
    {"wave_shl", [](unsigned lane, unsigned) { return lane < 63 ? lane + 1 : kNoLane; }},
    {"wave_shr", [](unsigned lane, unsigned) { return lane > 0 ? lane - 1 : kNoLane; }},
    {"wave_rol", [](unsigned lane, unsigned) { return (lane + 1) % 64; }},
    {"wave_ror", [](unsigned lane, unsigned) { return (lane - 1) % 64; }},
    // Lane 15 of each row to the next row, or lane 31 to the upper half.
    {"row_bcast", [](unsigned lane, unsigned n) { return lane > n ? (lane & ~n) - 1 : kNoLane; }},
});

bool takeListed(Statement& statement, std::string_view name, Permutation& permutation) {
  const std::vector<unsigned> list = statement.list(name);
  for (unsigned lane = 0; !list.empty() && lane < kMostLanes; ++lane) {
    permutation.from[lane] = lane - lane % list.size() + list[lane % list.size()];
  }
  return !list.empty();
}

void takeDppControl(Statement& statement, Permutation& permutation) {
  for (const DppControl& control : kDppControls) {
    if (statement.flag(control.name)) {
      const unsigned n = statement.number(control.name).value_or(0);
      for (unsigned lane = 0; lane < kMostLanes; ++lane) {
        permutation.from[lane] = control.from(lane, n);
      }
    }
  }
}

}  // namespace

std::optional<Permutation> Permutation::take(Statement& statement) {
  Permutation permutation;
  permutation.readsInactive = statement.flag("fi");
  if (takeListed(statement, "dpp8", permutation)) {
    return permutation;
  }
  const std::optional<int64_t> rows = statement.number("row_mask");
  if (!rows) {
    return std::nullopt;
  }
  const int64_t banks = statement.number("bank_mask").value_or(0);
  permutation.zeroes = statement.flag("bound_ctrl");
  permutation.enabled = 0;
  for (unsigned lane = 0; lane < kMostLanes; ++lane) {
    permutation.enabled |= (bitField(*rows, lane / 16, 1) & bitField(banks, lane / 4 % 4, 1))
                           << lane;
  }
  if (!takeListed(statement, "quad_perm", permutation)) {
    takeDppControl(statement, permutation);
  }
  return permutation;
}

uint64_t Permutation::apply(const Wave& wave, const Lanes& source, Lanes& result) const {
  const uint64_t exec = wave.exec();
  const uint64_t readable = readsInactive ? wave.allLanes : exec;
  uint64_t found = 0;
  for (unsigned lane = 0, lanes = wave.lanes(); lane < lanes; ++lane) {
    const unsigned other = from[lane] % kMostLanes;
    const uint64_t exists = from[lane] == kNowhere ? 0 : bitField(readable, other, 1);
    result[lane] = source[other] & -exists;
    found |= exists << lane;
  }
  return exec & enabled & (zeroes ? exec : found);
}

void Permutation::move(Wave& wave, unsigned result, unsigned source) const {
  Lanes moved;
  forEachLane(apply(wave, wave.v[source], moved),
              [&](unsigned lane) { wave.v[result][lane] = moved[lane]; });
}

}  // namespace simulator
