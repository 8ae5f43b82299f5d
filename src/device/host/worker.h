#pragma once

#include <exception>
#include <optional>
#include <span>

#include "device/host/fault_handler.h"
#include "device/host/reservation.h"
#include "device/host/stack_announcer.h"
#include "support/sizes.h"

namespace anywarp::host {

/// What a thread needs to run code that may fault: a stack, and room for local and shared memory.
/// Pool threads and helping host threads borrow one for each job.
///
/// "Home" is the borrower's own stack. Code on the kernel stack may be dropped at any point, so it
/// must hold no lock while it reads the program's memory, and own nothing that matters.
class Worker {
 public:
  static constexpr uint64_t kUsualStackBytes = 64 * kMebibyte;
  /// Wider than any one frame: 32 lanes with CUDA's most local memory, 512 KiB.
  static constexpr uint64_t kStackGuardBytes = 32 * kMebibyte;

  explicit Worker(uint32_t multiprocessor) : multiprocessor_(multiprocessor) {}

  /// Takes its memory now, and not at the first session. Returns false if there is none.
  [[nodiscard]] bool reserveMemory(uint64_t stackBytes);

  uint32_t multiprocessor() const { return multiprocessor_; }

  /// The calling thread may use start() and resume() while it lives.
  class Session {
   public:
    explicit Session(Worker& worker);

   private:
    FaultScope faults_;
    StandardFloatMode floatMode_;
  };

  /// Runs `function` on the kernel stack until it returns or suspends. A fault is thrown as Error.
  void start(void (*function)(void*), void* argument) {
    leaveHome();
    anywarpCallOnStack(&recovery_.home, stackTop(), function, argument);
    arriveHome();
  }

  /// Like start(), for code that suspended. Its part of the stack must be as it left it.
  void resume(Context suspended) {
    leaveHome();
    anywarpSwitchContext(&recovery_.home, suspended);
    arriveHome();
  }

  /// From the kernel stack: makes start() or resume() return.
  ANYWARP_KERNEL_FRAME void suspend(Context* saved) const {
    anywarpSwitchContext(saved, recovery_.home);
  }

  /// From the kernel stack: the next return home throws `failure`.
  void setFailure(std::exception_ptr failure) { failure_ = std::move(failure); }

  std::byte* stackTop() const { return local_->begin() + stackBytes_; }

  /// The stack and the local memory above it.
  std::span<std::byte> localRange() const { return {local_->begin(), local_->size()}; }

  /// Each makes the first `bytes` accessible, and returns the start, or null if there is no room.
  std::byte* localMemory(uint64_t bytes) {
    return local_->commit(stackBytes_ + bytes) ? stackTop() : nullptr;
  }
  std::byte* sharedMemory(uint64_t bytes) {
    return shared_->commit(bytes) ? shared_->begin() : nullptr;
  }

 private:
  void leaveHome() { sanitizer_.enter(local_->begin(), stackBytes_); }

  void arriveHome() {
    sanitizer_.leave();
    recovery_.home = nullptr;
    if (recovery_.signal != 0 || failure_) [[unlikely]] {
      throwFailure();
    }
  }

  [[noreturn]] void throwFailure();

  uint32_t multiprocessor_;
  Recovery recovery_;
  StackAnnouncer sanitizer_;
  std::exception_ptr failure_;
  std::optional<Reservation> local_;
  std::optional<Reservation> shared_;
  uint64_t stackBytes_ = 0;
};

}  // namespace anywarp::host
