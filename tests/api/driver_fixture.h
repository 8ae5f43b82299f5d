#pragma once

#include <gmock/gmock.h>

#include "api/driver_harness.h"
#include "api/kernels.h"

namespace harness {

/// A context of its own, which takes all that a test leaves behind with it.
class OwnContext {
 public:
  explicit OwnContext(CUdevice device = 0) {
    check(cuInit(0));
    check(cuCtxCreate(&handle_, nullptr, 0, device));
  }
  OwnContext(const OwnContext&) = delete;
  OwnContext& operator=(const OwnContext&) = delete;
  ~OwnContext() { cuCtxDestroy(handle_); }

  CUcontext handle() const { return handle_; }

 private:
  CUcontext handle_ = nullptr;
};

class DriverTest : public testing::Test {
 public:
  void TearDown() override {
    gate.open();
    cuCtxSynchronize();
  }

  static CUstream newStream(unsigned flags = CU_STREAM_NON_BLOCKING) {
    CUstream stream = nullptr;
    check(cuStreamCreate(&stream, flags));
    return stream;
  }

  static CUevent newEvent(unsigned flags = CU_EVENT_DEFAULT) {
    CUevent event = nullptr;
    check(cuEventCreate(&event, flags));
    return event;
  }

  static unsigned* newPinned(size_t count = 1) {
    void* memory = nullptr;
    check(cuMemAllocHost(&memory, count * sizeof(unsigned)));
    return std::fill_n(static_cast<unsigned*>(memory), count, 0) - count;
  }

  static CUgraphExec instantiate(CUgraph graph, unsigned flags = 0) {
    CUgraphExec executable = nullptr;
    check(cuGraphInstantiate(&executable, graph, flags));
    return executable;
  }

  void block(CUstream stream) { check(cuLaunchHostFunc(stream, Gate::block, &gate)); }

  /// Appends a digit to the word that digits() reads.
  void step(CUstream stream, unsigned digit) const {
    check(kernels.launch("step", {.stream = stream}, word, digit));
  }

  unsigned digits() const {
    check(cuCtxSynchronize());
    return word.read()[0];
  }

  OwnContext context;
  Gate gate;
  Module kernels{kKernels};
  Buffer<unsigned> word{1};
};

/// What an action writes to standard error.
std::string messagesOf(auto action) {
  testing::internal::CaptureStderr();
  action();
  return testing::internal::GetCapturedStderr();
}

}  // namespace harness
