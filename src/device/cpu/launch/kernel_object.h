#pragma once

#include <atomic>
#include <memory>
#include <mutex>
#include <string>

#include "device/cpu/launch/code_trial.h"
#include "device/device.h"
#include "protocol/checks.h"
#include "protocol/cpu_abi.h"

namespace anywarp::cpu {

struct CpuKernel : Kernel {
  KernelDescriptor descriptor{};
  uint32_t staticSharedBytes = 0;
  std::optional<CheckTable> checks;
  mutable std::atomic_flag hasBailedOut;
  /// The most that a block has taken lately, or 0 if none has run.
  mutable std::atomic<uint64_t> blockNanoseconds = 0;

  virtual const CpuKernel* arrived() const { return this; }

  /// A draft's final code takes over between blocks.
  const CpuKernel& best() const { return isReplaced ? *replacement : *this; }

  std::shared_ptr<Draft> draft;
  std::shared_ptr<const CpuKernel> replacement;
  std::atomic<bool> isReplaced = false;

  /// Of those that serve the launch, the one that assumes most. Null if there is none.
  const CpuKernel* specializationFor(const LaunchView& launch) const;

  KnownLaunch assumed;  // by a specialization
  mutable CodeTrial trial;
  std::shared_ptr<Specializer> specializer;
  /// Launches read these without a lock, so the count rises only once its last one is set.
  std::array<std::shared_ptr<const CpuKernel>, Specializer::kMostSpecializations> specializations;
  std::atomic<uint32_t> specializationCount = 0;
};

/// Stands for a kernel that is being compiled.
class LateKernel : public CpuKernel {
 public:
  explicit LateKernel(std::shared_ptr<const LateCode> later) : later_(std::move(later)) {}

  /// Null until await() has returned.
  const CpuKernel* arrived() const override { return arrived_; }
  /// Throws Error if the compiler has failed.
  void await() const;

 private:
  std::shared_ptr<const LateCode> later_;
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const CpuKernel> kernel_;
  mutable std::atomic<const CpuKernel*> arrived_;
};

/// Maps the kernel's shared object with the system's loader, which tells debuggers about it.
std::shared_ptr<const CpuKernel> loadKernelObject(const CompiledKernel& compiled, std::string name);

}  // namespace anywarp::cpu
