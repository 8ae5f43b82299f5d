#pragma once

#include <memory>

#include "runtime/event.h"
#include "runtime/process_file.h"

namespace anywarp {

struct EventHandle {
  ProcessFile file;
  uint64_t slot = 0;
};

/// An event that several processes record and wait for. It counts its records in shared memory.
class InterprocessEvent : public Event {
 public:
  struct Counters;

  explicit InterprocessEvent(Context& context);
  InterprocessEvent(Context& context, const EventHandle& handle);

  const EventHandle& handle() const { return handle_; }

  void record(const std::shared_ptr<Queue>& queue) override;
  Marker marker() const override;
  bool reached() const override;

 private:
  EventHandle handle_;
  std::shared_ptr<Counters> counters_;
};

}  // namespace anywarp
