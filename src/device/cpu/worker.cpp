#include "device/cpu/worker.h"

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "protocol/cpu_abi.h"
#include "support/error.h"

namespace anywarp::cpu {
namespace {

constexpr uint64_t kStackBytes = 64 * kMebibyte;
/// Wider than any one frame: 32 lanes with CUDA's most local memory, 512 KiB.
constexpr uint64_t kStackGuardBytes = 32 * kMebibyte;
static_assert(kStackGuardBytes >= kLeastStackGuard);
constexpr uint64_t kSharedAlignment = 1024;

bool addressSpaceIsLimited() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur != RLIM_INFINITY;
}

}  // namespace

Worker::Session::Session(Worker& worker) : faults_(worker.recovery_) {
  if (worker.stackBytes_ == 0) {
    worker.reserveMemory();
  }
}

void Worker::reserveMemory() {
  const uint64_t scale = addressSpaceIsLimited() ? 16 : 256;
  shared_.emplace(scale * kMebibyte);
  local_.emplace(8 * scale * kMebibyte, kStackGuardBytes);
  const uint64_t stackBytes = std::min(kStackBytes, local_->size() / 2);
  if (!local_->commit(stackBytes)) {
    fail(Status::OutOfMemory, "there is no memory for a stack");
  }
  stackBytes_ = stackBytes;
}

std::byte* Worker::frames(uint32_t slot, uint64_t bytes) {
  // Vector code may read past the end of the last frame.
  const bool fits = local_->commit(stackBytes_ + (slot + 1) * bytes + kSharedPadding);
  return fits ? stackTop() + slot * bytes : nullptr;
}

std::byte* Worker::sharedMemory(uint32_t slot, uint64_t bytes) {
  const uint64_t stride = roundUp(bytes, kSharedAlignment) + kSharedPadding;
  const uint64_t offset = kSharedPadding + slot * stride;
  if (!shared_->commit(offset + stride)) {
    return nullptr;
  }
  // A masked load that overhangs onto an untouched page takes hundreds of cycles, every time.
  std::byte* memory = shared_->begin() + offset;
  memory[-1] = memory[bytes + kSharedAlignment] = std::byte{0};
  return memory;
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

}  // namespace anywarp::cpu
