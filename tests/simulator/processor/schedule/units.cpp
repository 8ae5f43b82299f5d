#include "schedule/units.h"

#include <algorithm>

namespace simulator {

uint32_t Room::holds(const Room& need) const {
  const auto times = [](uint32_t have, uint32_t each) {
    return each == 0 ? UINT32_MAX : have / each;
  };
  return std::min({times(simds, need.simds), times(sharedBytes, need.sharedBytes),
                   times(barriers, need.barriers)});
}

Unit::Unit(const Target& target, Pages& pages, uint32_t number)
    : number_(number), paired_(target.isRdna()), free_(capacity(target)) {
  caches_.reserve(paired_ ? 4 : 2);
  caches_.emplace_back(pages, nullptr);
  Cache* outer = &caches_.emplace_back(pages, nullptr);
  if (paired_) {
    caches_.emplace_back(pages, outer);
    caches_.emplace_back(pages, outer);
  }
}

Room Unit::capacity(const Target& target) {
  const uint32_t units = target.isRdna() ? 2 : 1;
  return {4 * Room::kPerSimd, units * (64 << 10), units * 16};
}

bool Unit::fits(const Room& need) const {
  return need.simds <= free_.simds && need.sharedBytes <= free_.sharedBytes &&
         need.barriers <= free_.barriers;
}

void Unit::take(const Room& need) {
  free_.simds -= need.simds;
  free_.sharedBytes -= need.sharedBytes;
  free_.barriers -= need.barriers;
}

void Unit::giveBack(const Room& need) {
  free_.simds += need.simds;
  free_.sharedBytes += need.sharedBytes;
  free_.barriers += need.barriers;
}

}  // namespace simulator
