#pragma once

#include <map>
#include <mutex>
#include <vector>

#include "device/cpu/services/kernel_heap.h"
#include "device/kernel_host.h"
#include "protocol/device_runtime.h"

namespace anywarp::cpu {

/// Serves one grid's calls of CUDA's device runtime. Thread-safe.
///
/// The work that a grid asks for starts when the grid has ended, and runs one piece at a time in
/// the order of the calls, tail launches last. CUDA promises no concurrency between a parent and
/// its children, and this order satisfies every stream and event that the grid can set up.
class DeviceRuntime {
 public:
  explicit DeviceRuntime(const KernelHost* host) : host_(host) {}

  /// `caller` tells the grid's threads apart, as each has a last error of its own.
  uint64_t call(RuntimeCall call, const uint64_t* arguments, uint64_t caller);

  KernelHeap heap() const { return KernelHeap(host_ != nullptr ? host_->principal() : nullptr); }

  /// Launches, copies and fills.
  std::vector<Command> takeWork();

 private:
  uint64_t perform(RuntimeCall call, const uint64_t* arguments);
  uint64_t lastError(uint64_t caller, bool clear);
  const KernelHost& host() const;
  Launch prepare(uint64_t kernel, const uint64_t* shape) const;
  Address holdParameters(Launch launch);
  Launch takeParameters(Address buffer);
  void enqueue(Command command, uint64_t stream);

  const KernelHost* host_;
  std::mutex mutex_;
  std::map<Address, Launch> pending_;  // by the buffer that the caller is filling
  std::map<uint64_t, uint32_t> lastErrors_;
  std::vector<Command> work_;
  std::vector<Command> tail_;
};

}  // namespace anywarp::cpu
