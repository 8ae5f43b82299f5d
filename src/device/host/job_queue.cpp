#include "device/host/job_queue.h"

#include <algorithm>

#include "device/host/futex.h"
#include "device/host/kernel_printf.h"
#include "device/host/order_announcer.h"
#include "device/host/resources.h"

namespace anywarp::host {

Ticket JobQueue::enqueue(Work&& work) {
  const ThreadPool::Lock lock = pool_.lock();
  pool_.noteSubmission();
  steps_.push_back({std::move(work)});
  const Ticket ticket = submitted_.load(std::memory_order_relaxed) + 1;
  submitted_.store(ticket, std::memory_order_release);
  if (steps_.size() == 1) {
    advanceWithDependents();
    // The first thread to arrive calls the others, unless this one has come to help by then.
    pool_.recruit(1);
  }
  return ticket;
}

bool JobQueue::finished(Ticket ticket) const {
  if (!reached(ticket)) {
    return false;
  }
  announceAcquire(&pool_);
  flushKernelOutput();
  return true;
}

void JobQueue::wait(Ticket ticket) {
  if (!reached(ticket)) {
    workOrSleepUntil(ticket);
  }
  announceAcquire(&pool_);
  flushKernelOutput();
}

void JobQueue::jobDone(std::vector<std::unique_ptr<Job>> successors) {
  if (successors.empty()) {
    finishStep();
  } else {
    steps_.front().work = std::move(successors.back());
    steps_.front().inherits = true;
    for (successors.pop_back(); !successors.empty(); successors.pop_back()) {
      steps_.push_front({std::move(successors.back()), false, true});
    }
  }
  advanceWithDependents();
}

void JobQueue::workOrSleepUntil(Ticket ticket) {
  ThreadPool::Lock lock = pool_.lock();
  pool_.noteWait();
  for (uint64_t idleSince = 0; !reached(ticket);) {
    // Only work that the ticket needs: any other kernel might be waiting for this very thread.
    if (pool_.help(bottleneck(), lock)) {
      idleSince = 0;
      continue;
    }
    pool_.recruit();
    idleSince = idleSince != 0 ? idleSince : monotonicNanoseconds();
    if (!pool_.linger(idleSince, [&] { return reached(ticket); }, lock)) {
      wakeAt_ = std::min(wakeAt_, ticket);
      const uint32_t seen = wakeUps_.load(std::memory_order_relaxed);
      lock.unlock();
      sleepWhile(wakeUps_, seen);
      lock.lock();
    }
  }
  pool_.recruit();
}

const JobQueue& JobQueue::bottleneck() const {
  const JobQueue* queue = this;
  while (!queue->steps_.empty() && std::holds_alternative<WaitFor>(queue->steps_.front().work)) {
    queue = &awaitedBy(std::get<WaitFor>(queue->steps_.front().work));
  }
  return *queue;
}

void JobQueue::advanceWithDependents() {
  std::vector<std::shared_ptr<JobQueue>> released;
  advance(released);
  while (!released.empty()) {
    const std::shared_ptr<JobQueue> queue = std::move(released.back());
    released.pop_back();
    queue->advance(released);
  }
}

void JobQueue::advance(std::vector<std::shared_ptr<JobQueue>>& released) {
  while (!steps_.empty() && begin(steps_.front().work)) {
    finishStep();
  }
  std::erase_if(dependents_, [&](const Dependent& dependent) {
    if (reached(dependent.ticket)) {
      released.push_back(dependent.queue);
    }
    return reached(dependent.ticket);
  });
  if (reached(wakeAt_)) {
    wakeAt_ = kNever;
    ++wakeUps_;
    wakeAll(wakeUps_);
  }
}

bool JobQueue::begin(Work& work) {
  if (auto* job = std::get_if<std::unique_ptr<Job>>(&work)) {
    // What a kernel has launched takes its parent's place in the order of all jobs.
    serial_ = steps_.front().inherits ? serial_ : (*job)->serial();
    pool_.add(std::move(*job), serial_, shared_from_this());
    return false;
  }
  if (const auto* wait = std::get_if<WaitFor>(&work)) {
    if (awaitedBy(*wait).reached(wait->ticket)) {
      return true;
    }
    awaitedBy(*wait).dependents_.push_back({wait->ticket, shared_from_this()});
    return false;
  }
  *std::get<Timestamp>(work).nanoseconds = monotonicNanoseconds();
  return true;
}

void JobQueue::finishStep() {
  if (steps_.front().endsTicket) {
    announceRelease(&pool_);
    finished_.store(finished_.load(std::memory_order_relaxed) + 1, std::memory_order_release);
  }
  steps_.pop_front();
}

}  // namespace anywarp::host
