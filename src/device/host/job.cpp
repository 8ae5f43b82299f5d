#include "device/host/job.h"

#include <algorithm>

#include "device/host/thread_pool.h"

namespace anywarp::host {

namespace {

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

Job::Job(uint64_t items, std::shared_ptr<StickyFault> fault, bool shareable)
    : fault_(std::move(fault)),
      items_(items),
      serial_(nextSerial()),
      width_(std::clamp<uint64_t>(items, 1, shareable ? ThreadPool::instance().threads() : 1)) {}

void Job::execute(Worker& worker) {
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

Job::Items Job::claimRun() {
  constexpr uint64_t kRunsPerThread = 4;
  const uint64_t left = items_ - std::min(items_, next_.load(std::memory_order_relaxed));
  return claim(width_ == 1 ? left : std::max<uint64_t>(1, left / (kRunsPerThread * width_)));
}

Job::Items Job::claim(uint64_t count) {
  if (exhausted() || cancelled()) {
    return {};
  }
  const uint64_t begin = next_.fetch_add(count, std::memory_order_relaxed);
  return {begin, std::min(begin + count, items_)};
}

}  // namespace anywarp::host
