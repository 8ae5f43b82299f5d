#pragma once

#include <cstdint>
#include <memory>

#include "device/amd/rocr.h"

namespace anywarp::amd {

/// A counter that a card decrements as it ends a packet or a copy.
class Signal {
 public:
  enum class Kind { Waited, Quiet };  // the first interrupts the host

  explicit Signal(Kind kind);
  Signal(const Signal&) = delete;
  Signal& operator=(const Signal&) = delete;
  ~Signal();

  hsa_signal_t handle() const { return handle_; }
  int64_t value() const { return rocr().hsa_signal_load_scacquire(handle_); }
  void set(int64_t value) { rocr().hsa_signal_silent_store_relaxed(handle_, value); }
  /// Until it is 0. Throws a fault that comes first.
  void wait() const;
  /// When its packet ended, by the card's constant clock.
  uint64_t endTicks() const;

 private:
  hsa_signal_t handle_{};
};

/// Gives `signal` the value 1, or replaces it if other work still depends on it.
void rearm(std::shared_ptr<Signal>& signal);

}  // namespace anywarp::amd
