#include "device/host/worker.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "support/error.h"
#include "support/sizes.h"

namespace anywarp::host {
namespace {

/// For all the blocks that it has at once.
constexpr uint64_t kMostSharedBytes = 256 * kMebibyte;
constexpr uint64_t kMostLocalBytes = 2048 * kMebibyte;

}  // namespace

Worker::Session::Session(Worker& worker) : faults_(worker.recovery_) {
  for (uint64_t bytes = kUsualStackBytes; worker.stackBytes_ == 0; bytes /= 2) {
    if (!worker.reserveMemory(bytes) && bytes == kHugePageBytes) {
      fail(Status::OutOfMemory, "there is no memory for a stack. Raise `ulimit -v`, if it is set");
    }
  }
}

bool Worker::reserveMemory(uint64_t stackBytes) {
  if (!local_) {
    shared_.emplace(kMostSharedBytes);
    local_.emplace(kMostLocalBytes, kStackGuardBytes);
  }
  const bool done = local_->commit(stackBytes + kHugePageBytes) && shared_->commit(kHugePageBytes);
  stackBytes_ = done ? stackBytes : 0;
  return done;
}

void Worker::throwFailure() {
  const int signal = std::exchange(recovery_.signal, 0);
  if (failure_) {
    std::rethrow_exception(std::exchange(failure_, nullptr));
  }
  if (signal == SIGILL) {
    fail(Status::IllegalInstruction,
         "the processor refused an instruction. If ANYWARP_CPU is set, check that it names this "
         "processor or an older one");
  }
  if (signal == SIGFPE) {
    fail(Status::LaunchFailed, "the processor raised an arithmetic exception");
  }
  const uint64_t depth = reinterpret_cast<uint64_t>(local_->begin()) - recovery_.address;
  if (depth <= kStackGuardBytes) {
    fail(Status::IllegalAddress, "its calls overflowed the stack of {} MiB",
         stackBytes_ / kMebibyte);
  }
  fail(Status::IllegalAddress, "illegal memory access at address {:#x}", recovery_.address);
}

}  // namespace anywarp::host
