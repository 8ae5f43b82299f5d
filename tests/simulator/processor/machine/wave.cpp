#include "machine/wave.h"

#include "machine/fault.h"

namespace simulator {
namespace {

unsigned indexed(char file, uint64_t index, unsigned count, unsigned allocated) {
  if (index + count > allocated) {
    misuse("the index reaches " + (file + std::to_string(index)) + ", beyond the " +
           std::to_string(allocated) + " registers that the descriptor allocates");
  }
  return index;
}

}  // namespace

unsigned Wave::indexedVector(unsigned base, uint32_t distance, unsigned count) const {
  const unsigned index = indexed('v', uint64_t{base} + distance, count, allocation.vectors);
  waits.check(Slots::vectors(index, count));
  return index;
}

unsigned Wave::indexedScalar(unsigned base, uint32_t distance, unsigned count) const {
  const unsigned index = indexed('s', uint64_t{base} + distance, count, allocation.scalars);
  waits.check(Slots::scalars(index, count));
  return index;
}

void Wave::poll(uint64_t seen) {
  seen ^= scramble(pc);
  if (seen == lastPoll) {
    stop(Event::Idle);
  } else if (random->oneIn(held.empty() ? 8 : 2)) {
    stop();  // waves meet here, so this is where their order matters
  }
  lastPoll = seen;
}

}  // namespace simulator
