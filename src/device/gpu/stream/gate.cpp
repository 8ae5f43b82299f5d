#include "device/gpu/stream/gate.h"

namespace anywarp::gpu {

Gate::Pass Gate::enter() {
  std::unique_lock lock(mutex_);
  changed_.wait(lock, [&] { return !closed_ && waitingToClose_ == 0; });
  ++passes_;
  return {this, [](Gate* gate) { gate->change([gate] { --gate->passes_; }); }};
}

Gate::Closure Gate::close(const std::function<bool()>& needed) {
  std::unique_lock lock(mutex_);
  ++waitingToClose_;
  bool wanted = true;
  changed_.wait(lock, [&] {
    wanted = needed();
    return !wanted || (!closed_ && passes_ == 0);
  });
  --waitingToClose_;
  closed_ |= wanted;
  changed_.notify_all();
  return {wanted ? this : nullptr,
          [](Gate* gate) { gate->change([gate] { gate->closed_ = false; }); }};
}

void Gate::reconsider() {
  change([] {});
}

void Gate::change(const std::function<void()>& edit) {
  const std::scoped_lock lock(mutex_);
  edit();
  changed_.notify_all();
}

}  // namespace anywarp::gpu
