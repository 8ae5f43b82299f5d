#include "api/cupti/record_buffers.h"

#include <cstring>
#include <utility>

#include "api/call.h"
#include "runtime/rejection.h"
#include "support/sizes.h"

namespace anywarp::cupti {
namespace {

constinit thread_local bool delivering = false;

/// The profiler's functions may call CUDA, which must neither deliver again nor lose its own call.
class Delivery {
 public:
  Delivery() { delivering = true; }
  Delivery(const Delivery&) = delete;
  Delivery& operator=(const Delivery&) = delete;
  ~Delivery() {
    delivering = false;
    api::resume(interrupted_);
  }

 private:
  api::Call interrupted_ = api::currentCall();
};

/// Each release adds members at the end, which a newer profiler finds zero.
template <typename Record>
constexpr size_t kWithRoomToGrow = roundUp(sizeof(Record) + 24, 8);

}  // namespace

size_t recordBytes(CUpti_ActivityKind kind) {
  switch (kind) {
    case CUPTI_ACTIVITY_KIND_KERNEL:
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return kWithRoomToGrow<CUpti_ActivityKernel10>;
    case CUPTI_ACTIVITY_KIND_MEMCPY:
      return kWithRoomToGrow<CUpti_ActivityMemcpy6>;
    case CUPTI_ACTIVITY_KIND_MEMSET:
      return kWithRoomToGrow<CUpti_ActivityMemset4>;
    case CUPTI_ACTIVITY_KIND_DRIVER:
    case CUPTI_ACTIVITY_KIND_RUNTIME:
      return roundUp(sizeof(CUpti_ActivityAPI), 8);
    case CUPTI_ACTIVITY_KIND_EXTERNAL_CORRELATION:
      return roundUp(sizeof(CUpti_ActivityExternalCorrelation), 8);
    default:
      return 0;
  }
}

void RecordBuffers::setFunctions(CUpti_BuffersCallbackRequestFunc request,
                                 CUpti_BuffersCallbackCompleteFunc complete) {
  complete_ = complete;
  request_ = request;
}

void RecordBuffers::add(CUpti_ActivityKind kind, std::span<const std::byte> record) {
  const std::scoped_lock lock(waitingMutex_);
  waiting_.resize(waiting_.size() + recordBytes(kind));
  std::memcpy(&waiting_[waiting_.size() - recordBytes(kind)], record.data(), record.size());
}

void RecordBuffers::deliver() {
  if (delivering) {
    return;
  }
  if (const std::unique_lock lock(deliveryMutex_, std::try_to_lock); lock) {
    const Delivery delivery;
    moveWaitingRecords();
    borrow();
  }
}

void RecordBuffers::flush() {
  expect(request_ != nullptr && !delivering, Status::IllegalState);
  const std::scoped_lock lock(deliveryMutex_);
  const Delivery delivery;
  moveWaitingRecords();
  giveBack();
}

void RecordBuffers::moveWaitingRecords() {
  std::unique_lock lock(waitingMutex_);
  const std::vector<std::byte> records = std::exchange(waiting_, {});
  lock.unlock();
  for (size_t at = 0; at < records.size();) {
    const size_t bytes = recordBytes(reinterpret_cast<const CUpti_Activity&>(records[at]).kind);
    if (!lent_.hasRoomFor(bytes)) {
      giveBack();
      borrow();
    }
    if (lent_.hasRoomFor(bytes)) {
      std::memcpy(lent_.start + lent_.usedBytes, &records[at], bytes);
      lent_.usedBytes += bytes;
      ++lent_.records;
    } else {
      countDropped();
    }
    at += bytes;
  }
}

void RecordBuffers::borrow() {
  if (const auto request = request_.load(); request != nullptr && lent_.start == nullptr) {
    request(&lent_.start, &lent_.capacity, &lent_.mostRecords);
    lent_ = lent_.start != nullptr ? lent_ : Lent{};
  }
}

void RecordBuffers::giveBack() {
  if (const Lent full = std::exchange(lent_, {}); full.start != nullptr) {
    complete_.load()(nullptr, 0, full.start, full.capacity, full.usedBytes);
  }
}

}  // namespace anywarp::cupti
