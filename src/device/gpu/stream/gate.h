#pragma once

#include <condition_variable>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>

namespace anywarp::gpu {

/// Lets work on to a device, or keeps it idle while its memory is elsewhere. Unlike a shared mutex,
/// it may be left by another thread than entered it, and those who would close it come first.
class Gate {
 public:
  /// Each of these holds until it is destroyed.
  using Pass = std::unique_ptr<Gate, void (*)(Gate*)>;
  using Closure = std::unique_ptr<Gate, void (*)(Gate*)>;

  /// The caller may hold passes only if other threads will give them up.
  Pass enter();
  /// Waits until there are no passes. It gives null if `needed` becomes false first.
  Closure close(const std::function<bool()>& needed = [] { return true; });
  /// Has those who wait in close() ask their `needed` again.
  void reconsider();

 private:
  void change(const std::function<void()>& edit);

  std::mutex mutex_;
  std::condition_variable changed_;
  uint32_t passes_ = 0;
  uint32_t waitingToClose_ = 0;
  bool closed_ = false;
};

}  // namespace anywarp::gpu
