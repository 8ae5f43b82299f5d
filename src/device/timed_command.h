// Times a command on its device's clock, and places it on the host's.
#pragma once

#include "device/device.h"

namespace anywarp {

/// Its times may be read once its ticket is finished.
struct TimedCommand {
  std::shared_ptr<uint64_t> start = std::make_shared<uint64_t>();
  std::shared_ptr<uint64_t> end = std::make_shared<uint64_t>();
  uint64_t submitted = 0;  // by journalTime()
  Ticket ticket = 0;

  /// After a fault, a device may skip commands and their timing.
  bool ran() const { return *start != 0 && *end >= *start; }
  uint64_t nanoseconds() const { return *end - *start; }
};

/// Nothing else may go into the sink meanwhile.
TimedCommand submitTimed(Command&& command, const Queue::Sink& sink);

/// A GPU's clock starts anywhere. It is moved by the least that makes its times possible.
class ClockAlignment {
 public:
  /// By journalTime().
  uint64_t startOf(const TimedCommand& finished);

 private:
  int64_t offset_ = 0;
};

}  // namespace anywarp
