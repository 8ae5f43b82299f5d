#include "device/amd/queues/signal.h"

#include <hsa/amd_hsa_signal.h>

#include "device/amd/faults.h"

namespace anywarp::amd {

Signal::Signal(Kind kind) {
  const uint64_t attributes = kind == Kind::Quiet ? HSA_AMD_SIGNAL_AMD_GPU_ONLY : 0;
  check(rocr().hsa_amd_signal_create(0, 0, nullptr, attributes, &handle_), "create a signal");
}

/// After a fault, another card may still be using it.
Signal::~Signal() {
  if (!hasFaulted()) {
    rocr().hsa_signal_destroy(handle_);
  }
}

void Signal::wait() const {
  static const uint64_t kTicksBetweenChecks =
      systemInfo<uint64_t>(HSA_SYSTEM_INFO_TIMESTAMP_FREQUENCY) / 20;
  while (rocr().hsa_signal_wait_scacquire(handle_, HSA_SIGNAL_CONDITION_EQ, 0, kTicksBetweenChecks,
                                          HSA_WAIT_STATE_BLOCKED) != 0) {
    throwIfFaulted();
  }
}

/// ROCr's own query turns it into the host's time, by a ratio that changes between calls.
uint64_t Signal::endTicks() const {
  return reinterpret_cast<amd_signal_t*>(handle_.handle)->end_ts;
}

void rearm(std::shared_ptr<Signal>& signal) {
  if (signal.use_count() != 1) {
    signal = std::make_shared<Signal>(Signal::Kind::Waited);
  }
  signal->set(1);
}

}  // namespace anywarp::amd
