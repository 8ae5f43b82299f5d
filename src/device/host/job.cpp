#include "device/host/job.h"

#include <algorithm>

#include "device/host/resources.h"
#include "device/host/thread_pool.h"

namespace anywarp::host {

namespace {

constinit thread_local uint32_t currentSeat = 0;

uint64_t nextSerial() {
  static std::atomic<uint64_t> last;
  return last.fetch_add(1, std::memory_order_relaxed);
}

}  // namespace

void StickyFault::raise(const Error& error) {
  if (!claimed_.exchange(true)) {
    error_ = error;
    raised_.store(true, std::memory_order_release);
  }
}

Job::Job(uint64_t items, std::shared_ptr<StickyFault> fault, Sharing sharing, bool seemsBrief)
    : fault_(std::move(fault)),
      items_(items),
      serial_(nextSerial()),
      width_(std::clamp<uint64_t>(items, 1,
                                  sharing == Sharing::None ? 1 : ThreadPool::instance().threads())),
      isAlone_(seemsBrief && width_ > 1),
      claims_(items, width_, sharing == Sharing::AnyOrder && !seemsBrief) {}

void Job::execute(Worker& worker) {
  currentSeat = worker.multiprocessor();
  try {
    run(worker);
  } catch (const Error& error) {
    abort(error.status(), error.what());
  } catch (const std::bad_alloc&) {
    abort(Status::OutOfMemory, "the host is out of memory");
  } catch (const std::exception& error) {
    abort(Status::LaunchFailed, error.what());
  }
}

void Job::abort(Status status, std::string_view reason) {
  fault_->raise(
      Error(status, formatted("{}: {}{}", subject(), reason, reason.ends_with('.') ? "" : ".")));
}

Items Job::claimOne() {
  callForHelpIfSlow();
  return cancelled() ? Items{} : claims_.claimOne(currentSeat);
}

Items Job::claimRun() {
  callForHelpIfSlow();
  return cancelled() ? Items{} : claims_.claimRun(currentSeat);
}

void Job::callForHelpIfSlow() {
  if (!isAlone_.load(std::memory_order_relaxed) || exhausted()) {
    return;
  }
  const uint64_t now = monotonicNanoseconds();
  aloneSince_ = aloneSince_ != 0 ? aloneSince_ : now;
  if (now - aloneSince_ > kBriefNanoseconds) {
    ThreadPool& pool = ThreadPool::instance();
    const ThreadPool::Lock lock = pool.lock();
    isAlone_.store(false, std::memory_order_relaxed);
    pool.recruit();
  }
}

}  // namespace anywarp::host
