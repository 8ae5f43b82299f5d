#pragma once

#include <memory>

#include "device/device.h"

namespace anywarp {

/// A point in a queue's work. The default one has always been reached.
struct Marker {
  std::shared_ptr<Queue> queue;
  Ticket ticket = 0;

  static Marker endOf(const std::shared_ptr<Queue>& queue) {
    return {queue, queue->lastSubmitted()};
  }

  bool reached() const { return !queue || queue->finished(ticket); }

  /// Holds a reference until the point is reached.
  void keepAlive(std::shared_ptr<const void> object) const {
    if (!reached()) {
      queue->submit(HostCall{[object = std::move(object)]() mutable { object = nullptr; },
                             /*mayWait=*/false});
    }
  }

  void wait() const {
    if (queue) {
      queue->wait(ticket);
    }
  }
};

}  // namespace anywarp
