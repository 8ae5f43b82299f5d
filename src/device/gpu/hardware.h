// What a GPU's own API must provide: memory, kernels and a hardware queue. The rest of device/gpu
// makes a Device of that. Failures are thrown as Error.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "device/device.h"

namespace anywarp::gpu {

/// One allocation of the vendor's driver, which is freed with this.
class Buffer {
 public:
  virtual ~Buffer() = default;

  /// Where kernels find it.
  virtual Address address() const = 0;
  virtual uint64_t size() const = 0;
  /// Where the host finds one from Hardware::allocateMapped().
  virtual std::byte* mapped() const = 0;
};

enum class Heap {
  Device,  // the host never touches it
  Host,    // for pinned and managed memory
};

/// A buffer that the program's allocations are cut from.
struct Chunk {
  /// Where the program sees it. The host can follow this address only in Heap::Host, and has no
  /// other memory there in any case.
  Address start = 0;
  std::unique_ptr<Buffer> buffer;
};

/// A launch, with all that could fail done. A driver derives its own.
struct Dispatch {
  virtual ~Dispatch() = default;

  std::shared_ptr<const Kernel> kernel;
  Dim3 block;
  std::vector<std::byte> arguments;  // laid out as the kernel wants them
  bool readsArgumentsFromMemory = false;
  bool reports = false;  // it may fault, assert or print
  bool prints = false;
};

/// What a dispatch is given as it is recorded. An address is 0 if it is not wanted.
struct Bindings {
  Address arguments = 0;  // a copy of Dispatch::arguments
  Address report = 0;     // see protocol/gpu_report.h
  uint32_t number = 0;    // what the kernel calls itself in the report
};

class GpuKernel : public Kernel {
 public:
  /// Runs on the launching thread, so that a refusal fails the launch alone. Thread-safe.
  virtual std::unique_ptr<Dispatch> prepare(const Launch& launch) const = 0;
};

/// In bytes from the starts of the buffers.
struct CopyRegion {
  uint64_t from;
  uint64_t to;
  uint64_t bytes;
};

/// Both are multiples of 4.
struct FillRegion {
  uint64_t offset;
  uint64_t bytes;
};

/// Records commands for a hardware queue. Each sees the results of all before it, while the regions
/// of one may run in any order. No list of regions is empty. One thread uses it at a time.
class CommandList {
 public:
  /// It is never given more before it is cleared.
  static constexpr uint32_t kMostTimestamps = 64;

  virtual ~CommandList() = default;

  virtual void copy(const Buffer& from, const Buffer& to, std::span<const CopyRegion> regions) = 0;
  virtual void fill(const Buffer& buffer, std::span<const FillRegion> regions, uint32_t word) = 0;
  /// The dispatch comes from this driver's own kernel, and lasts until clear().
  virtual void dispatch(Dispatch& dispatch, const Bindings& bindings) = 0;
  /// Has run() store the device's clock there. Only if Specification::hasTimestamps.
  virtual void timestamp(std::shared_ptr<uint64_t> nanoseconds) = 0;

  /// Submits the commands, and waits until the host can see their results.
  virtual void run() = 0;
  /// Forgets the commands, whether they have run or not.
  virtual void clear() = 0;
};

struct Specification {
  std::string_view api;  // for messages: "the {} driver", "on {}"
  std::string name;
  Capabilities capabilities;
  uint64_t largestAllocation = 0;  // a chunk can hold this, and its margins
  bool hasTimestamps = false;
};

/// An open GPU. It is never closed. Thread-safe.
class Hardware {
 public:
  explicit Hardware(Specification specification) : specification_(std::move(specification)) {}
  virtual ~Hardware() = default;

  const Specification& specification() const { return specification_; }

  /// It may be larger. Chunks are made and destroyed one at a time.
  virtual Chunk allocateChunk(Heap heap, uint64_t bytes) = 0;
  /// Memory that the device can reach, and that is fast for the host to read.
  virtual std::unique_ptr<Buffer> allocateMapped(uint64_t bytes) = 0;
  virtual std::unique_ptr<CommandList> createCommandList() = 0;

  /// As Device's.
  virtual CompileTarget target(Dim3 blockSize, bool smallGrid) const = 0;
  virtual std::shared_ptr<const GpuKernel> load(const CompiledKernel& compiled,
                                                std::string name) = 0;

 private:
  Specification specification_;
};

}  // namespace anywarp::gpu
