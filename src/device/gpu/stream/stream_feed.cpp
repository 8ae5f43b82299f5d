#include "device/gpu/stream/stream_feed.h"

#include <algorithm>
#include <utility>

namespace anywarp::gpu {
namespace {

/// One runs, and one is queued behind it. While the next is held back, it grows.
constexpr size_t kMostFlights = 2;

}  // namespace

StreamFeed::StreamFeed(const Channel& channel, Gate& gate, Listener& listener)
    : Feed(channel), gate_(gate), listener_(listener), lander_([this] { landFlights(); }) {}

StreamFeed::~StreamFeed() {
  drain();
  {
    const std::scoped_lock lock(mutex_);
    ending_ = true;
  }
  changed_.notify_all();
  lander_.join();
}

Batch& StreamFeed::open(const Demand& demand) {
  while (!batch_ || !batch_->admit(demand)) {
    flush();
    if (std::exchange(lastEngine_, demand.engine) != demand.engine) {
      drain();  // the engines keep no order between them
    }
    if (const std::optional<Error> fault = listener_.fault()) {
      throw Error(*fault);
    }
    batch_ = channel().batches.take(demand.engine);
    pass_ = gate_.enter();
  }
  return *batch_;
}

void StreamFeed::flush() {
  if (!batch_) {
    return;
  }
  awaitFewerFlightsThan(kMostFlights);
  const bool downloads = batch_->staging().hasDownloads();
  if (listener_.fault() || !attempt([&] { batch_->submit(this); })) {
    channel().batches.giveBack(std::move(batch_));
  }
  const std::scoped_lock lock(mutex_);
  flights_.push_back({std::move(batch_), std::move(pass_), marked_, downloads});
  changed_.notify_all();
}

void StreamFeed::drain() {
  flush();
  awaitFewerFlightsThan(1);
}

bool StreamFeed::hasDownloads() {
  const std::scoped_lock lock(mutex_);
  return (batch_ && batch_->staging().hasDownloads()) ||
         std::ranges::any_of(flights_, &Flight::downloads);
}

void StreamFeed::mark(Ticket ticket) {
  marked_ = ticket;
  if (batch_) {
    return;
  }
  const std::scoped_lock lock(mutex_);
  if (flights_.empty()) {
    listener_.finishUpTo(ticket);
  } else {
    flights_.back().ticket = ticket;
  }
}

bool StreamFeed::attempt(const std::function<void()>& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    listener_.setFault(error);
  } catch (const std::exception& error) {
    listener_.setFault(Error(Status::LaunchFailed, error.what()));
  }
  return false;
}

void StreamFeed::awaitFewerFlightsThan(size_t count) {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return flights_.size() < count; });
}

void StreamFeed::landFlights() {
  std::unique_lock lock(mutex_);
  for (;;) {
    changed_.wait(lock, [&] { return ending_ || !flights_.empty(); });
    if (flights_.empty()) {
      return;
    }
    std::unique_ptr<Batch> batch = std::move(flights_.front().batch);
    lock.unlock();
    if (batch) {
      attempt([&] { batch->finish([&](Address at) { return readTextNow(channel(), at); }); });
      channel().batches.giveBack(std::move(batch));
    }
    lock.lock();
    listener_.finishUpTo(flights_.front().ticket);
    flights_.pop_front();
    changed_.notify_all();
  }
}

}  // namespace anywarp::gpu
