#pragma once

#include <functional>
#include <string>

#include "device/amd/card.h"
#include "device/amd/code/code_object.h"
#include "device/gpu/hardware.h"
#include "protocol/amd/abi.h"

namespace anywarp::amd {

/// The shared memory that each multiprocessor's blocks may keep in slower memory.
inline constexpr uint64_t kSpillBytesOfMultiprocessor = 512 << 10;

/// Dispatch::arguments starts with a LaunchHeader, of which a queue must fill in what is its own.
struct KernelDispatch : gpu::Dispatch {
  const Program* program = nullptr;
  uint64_t descriptor = 0;
  uint32_t ldsBytes = 0;
  uint32_t privateBytes = 0;
  bool cooperative = false;
};

class LoadedKernel final : public gpu::GpuKernel {
 public:
  /// Writes a gpu::HeapHeader to new device memory of that size.
  using HeapFormatter = std::function<void(Address, uint64_t)>;

  LoadedKernel(const Card& card, HeapFormatter formatHeap, const CompiledKernel& compiled,
               std::string displayName);

  std::unique_ptr<gpu::Dispatch> prepare(const Launch& launch) const override;
  uint32_t residentBlocks(uint64_t sharedBytes) const override;

 private:
  uint32_t workItems() const;
  uint32_t privateBytes() const { return code_.descriptor().privateBytes + program_.stackBytes; }
  uint32_t ldsBytes(uint32_t sharedBytes) const;
  void checkFit(const Launch& launch, uint32_t sharedBytes) const;
  std::vector<std::byte> recordOf(const Launch& launch, uint32_t spillBytes) const;

  Card card_;
  HeapFormatter formatHeap_;
  Program program_;
  CodeObject code_;
  uint32_t staticSharedBytes_;
};

}  // namespace anywarp::amd
