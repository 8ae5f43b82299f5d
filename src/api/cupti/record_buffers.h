// Carries activity records into the buffers that the profiler lends, and gives those back.
#pragma once

#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "cupti_api.h"

namespace anywarp::cupti {

/// The room that a record takes in a buffer, or 0 for a kind that we never write.
size_t recordBytes(CUpti_ActivityKind kind);

/// Thread-safe. Only flush() waits while another thread is in one of the profiler's functions,
/// which may need a lock that the caller holds, such as Python's.
class RecordBuffers {
 public:
  void setFunctions(CUpti_BuffersCallbackRequestFunc request,
                    CUpti_BuffersCallbackCompleteFunc complete);

  /// It calls nothing of the profiler's, so any lock may be held.
  void add(const auto& record) { add(record.kind, std::as_bytes(std::span(&record, 1))); }
  /// Moves the records into a buffer. Profilers flush only while they have lent one, so this
  /// borrows one even for records that are yet to come.
  void deliver();
  /// Gives the buffer back. Throws Status::IllegalState if there are no functions to call.
  void flush();

  void countDropped() { ++dropped_; }
  /// Those for which there was no room, since the last call.
  size_t takeDroppedCount() { return dropped_.exchange(0); }

 private:
  struct Lent {
    uint8_t* start = nullptr;
    size_t capacity = 0;
    size_t mostRecords = 0;  // 0: any number
    size_t usedBytes = 0;
    size_t records = 0;

    bool hasRoomFor(size_t bytes) const {
      return bytes <= capacity - usedBytes && (mostRecords == 0 || records < mostRecords);
    }
  };

  void add(CUpti_ActivityKind kind, std::span<const std::byte> record);
  void moveWaitingRecords();
  void borrow();
  void giveBack();

  std::atomic<CUpti_BuffersCallbackRequestFunc> request_;
  std::atomic<CUpti_BuffersCallbackCompleteFunc> complete_;
  std::atomic<size_t> dropped_;

  std::mutex waitingMutex_;
  std::vector<std::byte> waiting_;

  std::mutex deliveryMutex_;
  Lent lent_;
};

}  // namespace anywarp::cupti
