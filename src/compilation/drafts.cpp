#include "compilation/drafts.h"

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include "compilation/background_thread.h"
#include "support/log.h"
#include "support/process_wide.h"

namespace anywarp {
namespace {

constexpr std::chrono::milliseconds kTick(10);
/// A draft that threads were seen in so often is worth taking a core from them for.
constexpr uint32_t kHotSamples = 15;

/// Counts each thread's entry into a draft, and wakes the watcher.
constinit std::atomic<uint32_t> entries = 0;
constinit std::atomic<uint32_t> hurriedDrafts = 0;

class WatchedDraft final : public Draft, public std::enable_shared_from_this<WatchedDraft> {
 public:
  WatchedDraft(const CacheKey& key, std::function<CompiledKernel()> finish)
      : key_(key), finish_(std::move(finish)) {}

  void whenFinal(Replace replace) override {
    const std::scoped_lock lock(mutex_);
    replace_.push_back(std::move(replace));
  }

  void enter() noexcept override {
    ++running_;
    used_ = true;
    ++entries;
    entries.notify_one();
  }
  void leave() noexcept override { --running_; }

  /// Returns whether it has run since the last time.
  bool sample() {
    const uint32_t running = running_;
    if (replaced_ || (!used_.exchange(false) && running == 0)) {
      return false;
    }
    samples_ += running;
    if (const std::optional<CompiledKernel> finished = userCache().find(key_)) {
      replaceBy(*finished);
      return false;
    }
    return true;
  }

  uint32_t urgency() const { return finish_ && samples_ >= kHotSamples ? samples_ : 0; }

  void hurry() {
    ++hurriedDrafts;
    startBackgroundThread([self = shared_from_this(), finish = std::exchange(finish_, nullptr)] {
      try {
        self->replaceBy(finish());
      } catch (const std::exception& error) {
        logLine(LogLevel::Warning, "{} Its slower draft stays in use.", error.what());
      }
      --hurriedDrafts;
    });
  }

 private:
  void replaceBy(const CompiledKernel& finished) {
    replaced_ = true;
    // Loading takes the dynamic loader's lock, whose holder may be loading this draft.
    std::unique_lock lock(mutex_);
    const std::vector<Replace> users = std::exchange(replace_, {});
    lock.unlock();
    try {
      for (const Replace& replace : users) {
        replace(finished);
      }
    } catch (const std::exception& error) {
      logLine(LogLevel::Warning, "{} Its slower draft stays in use.", error.what());
    }
  }

  CacheKey key_;
  std::function<CompiledKernel()> finish_;
  std::atomic<uint32_t> running_ = 0;
  std::atomic<bool> used_ = false;
  uint32_t samples_ = 0;
  std::atomic<bool> replaced_ = false;
  std::mutex mutex_;
  std::vector<Replace> replace_;
};

/// It samples which drafts run, and sleeps while none does.
class Watcher {
 public:
  Watcher() {
    pthread_atfork([] { processWide<Watcher>().mutex_.lock(); },
                   [] { processWide<Watcher>().mutex_.unlock(); },
                   [] {
                     processWide<Watcher>().started_ = false;
                     hurriedDrafts = 0;
                     processWide<Watcher>().mutex_.unlock();
                   });
  }

  void add(const std::shared_ptr<WatchedDraft>& draft) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(drafts_, std::mem_fn(&std::weak_ptr<WatchedDraft>::expired));
    drafts_.push_back(draft);
    if (!std::exchange(started_, true)) {
      startBackgroundThread([this] { watch(); });
    }
  }

 private:
  [[noreturn]] void watch() {
    for (;;) {
      const uint32_t seen = entries;
      if (!sampleAll()) {
        entries.wait(seen);
      }
      std::this_thread::sleep_for(kTick);
    }
  }

  bool sampleAll() {
    std::unique_lock lock(mutex_);
    const std::vector<std::weak_ptr<WatchedDraft>> drafts = drafts_;
    lock.unlock();
    bool anyRuns = false;
    std::shared_ptr<WatchedDraft> hottest;
    for (const std::weak_ptr<WatchedDraft>& each : drafts) {
      if (const std::shared_ptr<WatchedDraft> draft = each.lock(); draft && draft->sample()) {
        anyRuns = true;
        hottest = draft->urgency() > (hottest ? hottest->urgency() : 0) ? draft : hottest;
      }
    }
    if (hottest && hurriedDrafts < std::max(1U, std::thread::hardware_concurrency() / 2)) {
      hottest->hurry();
    }
    return anyRuns;
  }

  std::mutex mutex_;
  std::vector<std::weak_ptr<WatchedDraft>> drafts_;
  bool started_ = false;
};

}  // namespace

std::shared_ptr<Draft> watchDraft(const CacheKey& key, std::function<CompiledKernel()> finish) {
  auto draft = std::make_shared<WatchedDraft>(key, std::move(finish));
  processWide<Watcher>().add(draft);
  return draft;
}

}  // namespace anywarp
