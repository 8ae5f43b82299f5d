// How a profiler in the program hears of contexts, streams and their work.
#pragma once

#include <atomic>
#include <memory>

#include "device/device.h"

namespace anywarp {

class Context;
class Stream;

enum class Change { ContextCreated, ContextEnding, StreamCreated, StreamEnding };

/// It may outlive its Stream, as the work may.
struct StreamOfWork {
  Context& context;
  uint64_t id;
  std::shared_ptr<Queue> queue;
};

struct Observer {
  std::atomic<void (*)(Change, Context&, const Stream*)> change;
  /// The tap of every stream's queue, while Queue::tapsOpen is set.
  std::atomic<Ticket (*)(const StreamOfWork&, Command&&, const Queue::Sink&)> work;
};

inline constinit Observer observer{};

inline void announce(Change change, Context& context, const Stream* stream = nullptr) {
  if (const auto tell = observer.change.load()) {
    tell(change, context, stream);
  }
}

}  // namespace anywarp
