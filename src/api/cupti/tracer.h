// Turns the program's calls, and the work that they queue, into activity records.
#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <mutex>

#include "api/call.h"
#include "api/cupti/function_ids.h"
#include "api/cupti/record_buffers.h"
#include "api/cupti/work_records.h"
#include "device/timed_command.h"
#include "runtime/observer.h"

namespace anywarp::cupti {

uint64_t nanosecondsSince1970();

/// Thread-safe. It is in the way of calls and commands only while something is enabled.
class Tracer final : public api::CallSpan::Observer {
 public:
  /// Takes the kinds that have a recordBytes().
  void enable(CUpti_ActivityKind kind, bool on);
  void enable(api::Api api, uint32_t functionId, bool on);

  uint64_t now() const;
  /// Work that has not ended stays for a later flush.
  void flush();

  void begin(api::CallSpan& span) noexcept override;
  void end(const api::CallSpan& span, int code) noexcept override;

  RecordBuffers buffers;
  std::atomic<CUpti_TimestampCallbackFunc> clock = nanosecondsSince1970;  // or the profiler's
  std::atomic<CUpti_ActivityThreadIdType> threadIdType;

 private:
  struct Unfinished {
    WorkRecord record;
    TimedCommand times;
    CUpti_TimestampCallbackFunc clock = nullptr;
    uint64_t submitted = 0;  // by that clock
  };

  struct Track {
    std::shared_ptr<Queue> queue;
    std::deque<Unfinished> work;
    uint64_t lastEnd = 0;  // by now()
  };

  using Functions = std::array<std::atomic<bool>, kFunctionIdLimit>;

  bool wants(CUpti_ActivityKind kind) const { return (kinds_ >> kind & 1) != 0; }
  Functions& functionsOf(api::Api api) { return api == api::Api::Driver ? driver_ : runtime_; }
  void attachIfWanted();

  /// Also records what the profiler says that the thread is doing.
  uint32_t newCorrelation();
  Ticket pass(const StreamOfWork& stream, Command&& command, const Queue::Sink& sink);
  void collectFinished();
  void finish(Unfinished& work, Track& track);

  std::atomic<uint64_t> kinds_;
  Functions driver_;
  Functions runtime_;
  std::atomic<uint32_t> lastCorrelation_;

  std::mutex mutex_;
  std::map<uint64_t, Track> tracks_;  // by stream, while it has unfinished work
  ClockAlignment alignment_;
};

Tracer& tracer();

}  // namespace anywarp::cupti
