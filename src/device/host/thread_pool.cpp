#include "device/host/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

#include "device/host/futex.h"
#include "device/host/resources.h"
#include "support/log.h"
#include "support/settings.h"
#include "support/sizes.h"

namespace anywarp::host {
namespace {

constexpr uint64_t kSpinNanoseconds = 100'000;

/// A spinning thread leaves a job that has no thread alone for this long. A host thread that
/// launches and then waits gets to it first, and nothing moves between cores.
constexpr uint64_t kGraceNanoseconds = 700;
/// Each look takes a cache line from the thread that is working.
constexpr uint64_t kLookNanoseconds = 150;

/// A program that has submitted work so lately is probably about to submit more. If it had to share
/// its core, it would stop a thread in the middle of a job, and all the others would wait.
constexpr uint64_t kSubmittingNanoseconds = 100'000;

/// Each that joins a job wakes more, for as long as it wants them. So a short job wakes few
/// threads, and no thread makes many system calls with the lock held.
constexpr uint32_t kMostWokenAtOnce = 3;

/// Each further group of so many spinning threads leaves a job alone for that long again, or all
/// would queue for the lock, and most only to find the job done.
constexpr uint32_t kSpinnersAtOnce = 4;

/// Host functions run on it. `ulimit -s` may be far more, and on clusters often is.
constexpr uint64_t kThreadStackBytes = 8 * kMebibyte;

uint64_t spinUntil(uint64_t deadline) {
  for (;;) {
    relaxProcessor();
    if (const uint64_t now = monotonicNanoseconds(); now >= deadline) {
      return now;
    }
  }
}

}  // namespace

void SpinningMutex::lock() {
  constexpr int kAttempts = 200;
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    if (mutex_.try_lock()) {
      return;
    }
    relaxProcessor();
  }
  mutex_.lock();
}

uint32_t ThreadPool::Entry::vacancies() const {
  return closed || (participants > 0 && job->exhausted()) ? 0 : job->wantedThreads() - participants;
}

ThreadPool& ThreadPool::instance() {
  // Never destroyed: its threads run until the process ends.
  static auto* const pool = new ThreadPool;
  return *pool;
}

ThreadPool::ThreadPool()
    : cores_(usableCores()),
      threads_(settings().threads != 0 ? settings().threads : cores_),
      libraryThreads_(threads_),
      inOrder_(settings().deterministic) {
  if (addressSpaceLimit()) {
    fitIntoAddressSpace();
  }
  pthread_atfork([] { instance().mutex_.lock(); }, [] { instance().mutex_.unlock(); },
                 [] { instance().resetAfterFork(); });
}

void ThreadPool::fitIntoAddressSpace() {
  // Its stacks, and the heap that glibc maps for it.
  constexpr uint64_t kThreadBytes = 2 * kThreadStackBytes + 68 * kMebibyte;
  // OpenBLAS maps a buffer for each, and does not survive a failure to.
  constexpr uint64_t kLibraryThreadBytes = 136 * kMebibyte;
  const uint64_t left = addressSpaceLeft();
  const uint32_t wanted = threads_;
  threads_ = std::clamp<uint64_t>(left / 2 / kThreadBytes, 1, wanted);
  libraryThreads_ = std::clamp<uint64_t>(left / 8 / kLibraryThreadBytes, 1, threads_);
  if (libraryThreads_ < wanted) {
    logLine(LogLevel::Info, "`ulimit -v` leaves room for {} threads, and {} in math libraries",
            threads_, libraryThreads_);
  }
  // Later, the program may have taken all. A thread that cannot start then is only missed.
  const uint64_t stackBytes = std::clamp(roundUp(left / 32 / threads_, kHugePageBytes),
                                         kThreadStackBytes, Worker::kUsualStackBytes);
  for (uint32_t seat = 0; seat < threads_; ++seat) {
    std::ignore = seats_.emplace_back(seat).worker.reserveMemory(stackBytes);
  }
}

void ThreadPool::add(std::unique_ptr<Job> job, uint64_t serial, std::shared_ptr<JobOwner> owner) {
  const auto isLater = [&](const Entry& entry) { return entry.serial > serial; };
  entries_.insert(inOrder_ ? std::ranges::find_if(entries_, isLater) : entries_.end(),
                  {std::move(job), std::move(owner), serial});
  changes_.fetch_add(1, std::memory_order_relaxed);
}

ThreadPool::Entries::iterator ThreadPool::endOfRunnable() {
  const auto first =
      inOrder_ ? std::ranges::find(entries_, false, &Entry::waiting) : entries_.end();
  return first != entries_.end() ? std::next(first) : first;
}

void ThreadPool::recruit(uint32_t most) {
  uint32_t wanted = 0;
  bool isUnderWay = false;
  for (auto entry = entries_.begin(), end = endOfRunnable(); entry != end && wanted < threads_;
       ++entry) {
    const uint32_t vacancies = entry->vacancies();
    wanted += vacancies;
    isUnderWay |= vacancies != 0 && entry->participants != 0;
  }
  wanted = std::min(wanted, threads_ - working_);
  publishCall(wanted != 0, isUnderWay);
  const uint32_t awake = spinning_ + lingering_ + dozing_;
  wanted = std::min({wanted, most, awake + waking_ + kMostWokenAtOnce});
  for (; awake + waking_ < wanted; ++waking_) {
    if (!sleepers_.empty()) {
      sleepers_.back()->store(0, std::memory_order_relaxed);
      wakeAll(*sleepers_.back());
      sleepers_.pop_back();
    } else if (!startThread()) {
      return;
    }
  }
}

void ThreadPool::publishCall(bool isWanted, bool isUrgent) {
  if (isWanted != (published_.serial != 0) || (isWanted && isUrgent != published_.isUrgent)) {
    published_ = {isWanted ? ++calls_ | 1U << 31 : 0, isUrgent};
    call_.store(published_, std::memory_order_relaxed);
  }
}

bool ThreadPool::awaitCall(uint64_t delay, uint32_t answered,
                           const std::function<bool(uint64_t)>& givesUp) const {
  uint32_t heard = 0;
  uint64_t due = 0;
  for (uint64_t now = monotonicNanoseconds(); !givesUp(now);
       now = spinUntil(now + kLookNanoseconds)) {
    const Call call = call_.load(std::memory_order_relaxed);
    if (std::exchange(heard, call.serial) != call.serial) {
      due = now + delay + (call.isUrgent ? 0 : kGraceNanoseconds);
    }
    if (heard != 0 && heard != answered && now >= due) {
      return true;
    }
  }
  return false;
}

bool ThreadPool::help(const JobOwner& owner, Lock& lock) {
  const auto end = endOfRunnable();
  const auto entry =
      std::ranges::find(entries_.begin(), end, &owner, [](auto& it) { return it.owner.get(); });
  if (entry == end || entry->vacancies() == 0 || working_ >= threads_ ||
      (entry->job->callsProgram() && started_ > 0)) {
    return false;
  }
  participate(entry, lock);
  return true;
}

bool ThreadPool::linger(uint64_t sinceNanoseconds, const std::function<bool()>& isOver,
                        Lock& lock) {
  const uint64_t deadline = sinceNanoseconds + kSpinNanoseconds;
  if (working_ + waking_ + lingering_ >= cores_ || monotonicNanoseconds() >= deadline) {
    return false;
  }
  const uint32_t answered = published_.serial;
  ++lingering_;
  lock.unlock();
  awaitCall(0, answered, [&](uint64_t now) { return isOver() || now >= deadline; });
  lock.lock();
  --lingering_;
  return true;
}

void ThreadPool::excuse(const Worker& worker) {
  const Lock held = lock();
  Seat& seat = *std::ranges::find(seats_, &worker, [](Seat& it) { return &it.worker; });
  if (!std::exchange(seat.excused, true)) {
    seat.entry->waiting = true;
    --working_;
    recruit();
  }
}

void ThreadPool::serve() {
  Lock held = lock();
  --waking_;
  for (bool maySpin = true;;) {
    const auto end = endOfRunnable();
    const auto entry = std::ranges::find_if(entries_.begin(), end, &Entry::vacancies);
    if (entry != end && working_ < threads_) {
      programNeedsLastCore() ? doze(held) : participate(entry, held);
      maySpin = true;
      continue;
    }
    recruit();
    if (maySpin) {
      maySpin = spinForWork(held);
    } else {
      sleep(held);
      maySpin = true;
    }
  }
}

void ThreadPool::participate(Entries::iterator entry, Lock& lock) {
  Seat& seat = takeSeat();
  seat.entry = &*entry;
  ++entry->participants;
  ++working_;
  recruit();

  lock.unlock();
  entry->job->execute(seat.worker);
  lock.lock();

  seat.taken = false;
  working_ -= std::exchange(seat.excused, false) ? 0 : 1;
  entry->closed = true;
  if (--entry->participants == 0) {
    complete(entry, lock);
  }
}

void ThreadPool::complete(Entries::iterator entry, Lock& lock) {
  // What the job holds may have destructors that call the device.
  std::unique_ptr<Job> job = std::move(entry->job);
  lock.unlock();
  std::vector<std::unique_ptr<Job>> successors = job->takeSuccessors();
  job.reset();
  lock.lock();

  const std::shared_ptr<JobOwner> owner = std::move(entry->owner);
  entries_.erase(entry);
  owner->jobDone(std::move(successors));
  changes_.fetch_add(1, std::memory_order_relaxed);
}

ThreadPool::Seat& ThreadPool::takeSeat() {
  // A seat's stack and shared memory are in the caches, and on the socket, of its last thread.
  static constinit thread_local Seat* usual = nullptr;
  if (usual == nullptr || usual->taken) {
    const auto free = std::ranges::find(seats_, false, &Seat::taken);
    usual = free != seats_.end() ? &*free : &seats_.emplace_back(seats_.size() % threads_);
  }
  usual->taken = true;
  return *usual;
}

/// Returns whether there seems to be work. One core is always left to the program.
bool ThreadPool::spinForWork(Lock& lock) {
  if (spinning_ + std::max(working_, 1U) >= cores_) {
    return false;
  }
  const uint64_t delay = kGraceNanoseconds * (spinning_++ / kSpinnersAtOnce);
  lock.unlock();
  uint64_t seen = 0;
  uint64_t deadline = 0;
  // It stays for as long as jobs come and go.
  const bool found = awaitCall(delay, 0, [&](uint64_t now) {
    if (now < deadline) {
      return false;
    }
    deadline = now + kSpinNanoseconds;
    const uint64_t changes = changes_.load(std::memory_order_relaxed);
    return std::exchange(seen, changes) == changes;
  });
  lock.lock();
  --spinning_;
  return found;
}

void ThreadPool::sleep(Lock& lock) {
  std::atomic<uint32_t> asleep = 1;
  sleepers_.push_back(&asleep);
  lock.unlock();
  while (asleep.load(std::memory_order_relaxed) != 0) {
    sleepWhile(asleep, 1);
  }
  lock.lock();
  --waking_;
}

bool ThreadPool::programNeedsLastCore() const {
  return working_ > 0 && working_ + 1 == cores_ &&
         monotonicNanoseconds() - submittedAt_ < kSubmittingNanoseconds;
}

void ThreadPool::doze(Lock& lock) {
  ++dozing_;
  lock.unlock();
  std::this_thread::sleep_for(std::chrono::nanoseconds(kSubmittingNanoseconds));
  lock.lock();
  --dozing_;
}

bool ThreadPool::startThread() {
  // The program's signals are for the program's threads. Profilers' ticks are for all.
  sigset_t blocked;
  sigset_t previous;
  sigfillset(&blocked);
  sigdelset(&blocked, SIGPROF);
  pthread_sigmask(SIG_SETMASK, &blocked, &previous);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
  if (addressSpaceLimit()) {
    pthread_attr_setstacksize(&attributes, kThreadStackBytes);
  }
  const auto run = [](void* pool) -> void* {
    pthread_setname_np(pthread_self(), "anywarp");
    auto& self = *static_cast<ThreadPool*>(pool);
    if (self.affinity_) {
      sched_setaffinity(0, sizeof *self.affinity_, self.affinity_->data());
    }
    self.serve();
    return nullptr;
  };
  pthread_t thread{};
  const int problem = pthread_create(&thread, &attributes, run, this);
  pthread_attr_destroy(&attributes);
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
  if (problem != 0) {
    // Waiting host threads still get the work done.
    logLine(LogLevel::Debug, "cannot start a thread: {}", std::strerror(problem));
    return false;
  }
  ++started_;
  return true;
}

/// The child has none of the pool's threads, and must not wait for the jobs that they held.
void ThreadPool::resetAfterFork() {
  sleepers_.clear();
  started_ = working_ = spinning_ = waking_ = lingering_ = dozing_ = 0;
  publishCall(false, false);
  for (Seat& seat : seats_) {
    seat.taken = seat.excused = false;
  }
  for (auto next = entries_.begin(); next != entries_.end();) {
    const auto entry = next++;
    if (entry->participants == 0 && !entry->closed) {
      continue;
    }
    if (entry->job) {
      entry->job->abort(Status::LaunchFailed, "the process forked while it ran");
      std::ignore = entry->job.release();  // its state is half written
    }
    const std::shared_ptr<JobOwner> owner = std::move(entry->owner);
    entries_.erase(entry);
    owner->jobDone({});
  }
  mutex_.unlock();
}

}  // namespace anywarp::host
