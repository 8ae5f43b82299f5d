#include "api/cupti/tracer.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <utility>

#include "runtime/context.h"
#include "runtime/rejection.h"
#include "runtime/thread_state.h"
#include "support/journal.h"
#include "support/process_wide.h"

namespace anywarp::cupti {
namespace {

constinit thread_local const api::CallSpan* innermostCall = nullptr;

CUpti_ActivityKind kindOf(api::Api api) {
  return api == api::Api::Driver ? CUPTI_ACTIVITY_KIND_DRIVER : CUPTI_ACTIVITY_KIND_RUNTIME;
}

bool isInAsynchronousCall() {
  return innermostCall == nullptr ||
         std::string_view(innermostCall->function).find("Async") != std::string_view::npos;
}

}  // namespace

uint64_t nanosecondsSince1970() {
  return std::chrono::nanoseconds(std::chrono::system_clock::now().time_since_epoch()).count();
}

Tracer& tracer() { return processWide<Tracer>(); }

void Tracer::enable(CUpti_ActivityKind kind, bool on) {
  if (kind == CUPTI_ACTIVITY_KIND_DRIVER || kind == CUPTI_ACTIVITY_KIND_RUNTIME) {
    std::ranges::fill(kind == CUPTI_ACTIVITY_KIND_DRIVER ? driver_ : runtime_, on);
  } else if (on) {
    kinds_ |= uint64_t{1} << kind;
  } else {
    kinds_ &= ~(uint64_t{1} << kind);
  }
  attachIfWanted();
}

void Tracer::enable(api::Api api, uint32_t functionId, bool on) {
  functionsOf(api).at(functionId) = on;
  attachIfWanted();
}

void Tracer::attachIfWanted() {
  const std::scoped_lock lock(mutex_);
  const auto anyOf = [](const Functions& functions) {
    return std::ranges::any_of(functions, [](const std::atomic<bool>& on) { return on.load(); });
  };
  observer.work = [](const StreamOfWork& stream, Command&& command, const Queue::Sink& sink) {
    return tracer().pass(stream, std::move(command), sink);
  };
  Queue::tapsOpen = kinds_ != 0;
  api::CallSpan::observer = kinds_ != 0 || anyOf(driver_) || anyOf(runtime_) ? this : nullptr;
}

uint64_t Tracer::now() const { return clock.load()(); }

uint32_t Tracer::newCorrelation() {
  const uint32_t correlation = ++lastCorrelation_;
  for (const auto& [kind, stack] : thisThread().externalIds) {
    if (!stack.empty() && wants(CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION)) {
      buffers.add(CUpti_ActivityExternalCorrelation{
          .kind = CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION,
          .externalKind = static_cast<CUpti_ExternalCorrelationKind>(kind),
          .externalId = stack.back(),
          .correlationId = correlation});
    }
  }
  return correlation;
}

void Tracer::begin(api::CallSpan& span) noexcept {
  span.notes = {std::exchange(innermostCall, &span), functionIdOf(span.function)};
  // After a fork, a lock's holder may be gone.
  if (span.notes.functionId == 0 || !functionsOf(span.api)[span.notes.functionId] ||
      forkedAfterInitialization()) {
    return;
  }
  try {
    span.notes.correlation = newCorrelation();
    span.notes.start = now();
  } catch (const std::exception&) {
    buffers.countDropped();
  }
}

void Tracer::end(const api::CallSpan& span, int code) noexcept {
  innermostCall = span.notes.outer;
  if (forkedAfterInitialization()) {
    return;
  }
  try {
    if (span.notes.correlation != 0) {
      const uint64_t thread = threadIdType == CUPTI_ACTIVITY_THREAD_ID_TYPE_SYSTEM
                                  ? syscall(SYS_gettid)
                                  : pthread_self();
      buffers.add(CUpti_ActivityAPI{.kind = kindOf(span.api),
                                    .cbid = span.notes.functionId,
                                    .start = span.notes.start,
                                    .end = now(),
                                    .processId = static_cast<uint32_t>(getpid()),
                                    .threadId = static_cast<uint32_t>(thread),
                                    .correlationId = span.notes.correlation,
                                    .returnValue = static_cast<uint32_t>(code)});
    }
    collectFinished();
    buffers.deliver();
  } catch (const std::exception&) {
    buffers.countDropped();
  }
}

Ticket Tracer::pass(const StreamOfWork& stream, Command&& command, const Queue::Sink& sink) {
  std::optional<WorkRecord> record = recordOf(command, isInAsynchronousCall());
  const auto complete = [&](auto& each) {
    if (each.kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL && !wants(each.kind)) {
      each.kind = CUPTI_ACTIVITY_KIND_KERNEL;
    }
    if (!wants(each.kind)) {
      return false;
    }
    each.deviceId = stream.context.visibleDevice().ordinal();
    each.contextId = stream.context.id();
    each.streamId = stream.id;
    // A math library's work comes from no call that is recorded.
    const bool inRecordedCall = innermostCall != nullptr && innermostCall->notes.correlation != 0;
    each.correlationId = inRecordedCall ? innermostCall->notes.correlation : newCorrelation();
    return true;
  };
  if (!record || !std::visit(complete, *record)) {
    return sink(std::move(command));
  }
  std::unique_lock lock(mutex_);
  const CUpti_TimestampCallbackFunc ownClock = clock;
  const uint64_t submitted = ownClock();
  const TimedCommand times = submitTimed(std::move(command), sink);
  Track& track = tracks_[stream.id];
  track.queue = stream.queue;
  track.work.push_back({*record, times, ownClock, submitted});
  lock.unlock();
  if (innermostCall == nullptr) {
    collectFinished();
    buffers.deliver();
  }
  return times.ticket;
}

void Tracer::collectFinished() {
  const std::scoped_lock lock(mutex_);
  for (auto entry = tracks_.begin(); entry != tracks_.end();) {
    Track& track = entry->second;
    for (; !track.work.empty() && track.queue->finished(track.work.front().times.ticket);
         track.work.pop_front()) {
      finish(track.work.front(), track);
    }
    entry = track.work.empty() ? tracks_.erase(entry) : std::next(entry);
  }
}

void Tracer::finish(Unfinished& work, Track& track) {
  const TimedCommand& times = work.times;
  if (!times.ran()) {
    return;
  }
  // The profiler's clock may count anything, such as cycles. It is read before and after the work.
  const auto ticks = static_cast<double>(work.clock() - work.submitted);
  const double rate = ticks / static_cast<double>(journalTime() - times.submitted + 1);
  const auto convert = [&](uint64_t host) {
    return work.submitted +
           static_cast<uint64_t>(rate * static_cast<double>(host - times.submitted));
  };
  const uint64_t start = alignment_.startOf(times);
  std::visit(
      [&](auto& record) {
        record.start = std::max(convert(start), track.lastEnd);
        record.end = std::max<uint64_t>(convert(start + times.nanoseconds()), record.start + 1);
        track.lastEnd = record.end;
        buffers.add(record);
      },
      work.record);
}

void Tracer::flush() {
  expect(!forkedAfterInitialization(), Status::NotInitialized);
  collectFinished();
  buffers.flush();
}

}  // namespace anywarp::cupti
