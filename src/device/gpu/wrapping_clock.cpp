#include "device/gpu/wrapping_clock.h"

namespace anywarp::gpu {

uint64_t WrappingClock::nanosecondsAt(uint64_t ticks, uint64_t hostNanoseconds) {
  constexpr uint32_t kBitsThatNeverWrap = 56;
  if (bits_ < kBitsThatNeverWrap) {
    const uint64_t period = uint64_t{1} << bits_;
    const std::scoped_lock lock(mutex_);
    // The first is put in the second period, as a later reading may be of an earlier moment.
    const Reading last = last_.value_or(Reading{period + ticks, hostNanoseconds});
    const auto elapsed = static_cast<int64_t>(hostNanoseconds - last.hostNanoseconds);
    const uint64_t earliest =
        last.ticks + static_cast<int64_t>(elapsed / tickNanoseconds_) - period / 2;
    ticks = earliest + (ticks - earliest) % period;
    last_ = {ticks, hostNanoseconds};
  }
  return static_cast<uint64_t>(ticks * tickNanoseconds_);
}

}  // namespace anywarp::gpu
