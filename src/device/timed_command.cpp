#include "device/timed_command.h"

#include "support/journal.h"

namespace anywarp {

TimedCommand submitTimed(Command&& command, const Queue::Sink& sink) {
  TimedCommand timed{.submitted = journalTime()};
  sink(Timestamp{timed.start});
  sink(std::move(command));
  timed.ticket = sink(Timestamp{timed.end});
  return timed;
}

uint64_t ClockAlignment::startOf(const TimedCommand& finished) {
  const auto least = static_cast<int64_t>(finished.submitted - *finished.start);
  const auto most = static_cast<int64_t>(journalTime() - *finished.end);
  offset_ = offset_ < least || offset_ > most ? least : offset_;
  return *finished.start + offset_;
}

}  // namespace anywarp
