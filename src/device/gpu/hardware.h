// What a GPU's own API must provide: memory, kernels and hardware queues. The rest of device/gpu
// makes a Device of that. Failures are thrown as Error.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "device/device.h"
#include "device/gpu/pace.h"
#include "support/file.h"

namespace anywarp::gpu {

/// One allocation of the vendor's driver, which is freed with this.
class Buffer {
 public:
  virtual ~Buffer() = default;

  /// The device's own, which the program never sees.
  virtual Address address() const = 0;
  virtual uint64_t size() const = 0;
  /// Where the host finds one from Hardware::allocateMapped().
  virtual std::byte* mapped() const = 0;
  /// A new descriptor, which keeps the memory alive. Only as Specification::sharing allows.
  virtual File exportFile() const { return {}; }
};

enum class Heap {
  Device,   // the host never touches it
  Host,     // for pinned and managed memory
  Movable,  // the same, but it is meant for Chunk::redirect()
};

/// Addresses of the program's that a part of one buffer serves. The host has no other memory there.
struct Segment {
  Address start = 0;
  uint64_t bytes = 0;
  const Buffer* buffer = nullptr;
  uint64_t offset = 0;
  bool onHost = false;  // and so the host can follow those addresses
};

/// Memory that the program's allocations are cut from, and that is freed with this.
class Chunk {
 public:
  virtual ~Chunk() = default;

  /// They lie end to end.
  virtual std::vector<Segment> segments() const = 0;

  /// If so, it has one segment, and the device does not mind how the host protects those pages.
  virtual bool canRedirect() const { return false; }
  /// Has kernels find that buffer at its addresses, or with null its own memory again. The device
  /// must be idle.
  virtual void redirect(const Buffer* /*buffer*/) {}
};

/// Addresses of the program's, to which memory is bound in multiples of kBindingBytes. Kernels must
/// not be using a part that is bound or unbound.
class AddressRange {
 public:
  static constexpr uint64_t kBindingBytes = 2 * kMebibyte;

  virtual ~AddressRange() = default;

  virtual Address start() const = 0;
  /// The memory is from Hardware's allocateOnDevice(), allocateExportable() or importBuffer().
  virtual std::vector<Segment> bind(Address address, uint64_t bytes, const Buffer& memory,
                                    uint64_t offset) = 0;
  virtual void unbind(Address address, uint64_t bytes) = 0;
};

class GpuKernel;

/// A launch, with all that could fail done. A driver derives its own.
struct Dispatch {
  virtual ~Dispatch() = default;

  std::shared_ptr<const GpuKernel> kernel;
  Dim3 grid;
  Dim3 block;
  Dim3 longestPart;                  // along each axis, in one command
  uint64_t mostBlocks = UINT64_MAX;  // in one command
  std::vector<std::byte> arguments;  // laid out as the kernel wants them
  bool readsArgumentsFromMemory = false;
  bool reports = false;  // it may fault, assert or print
  bool prints = false;
};

/// A box of blocks that follow each other in their grid's order.
struct GridPart {
  Dim3 first{0, 0, 0};
  Dim3 size;
};

/// What a dispatch is given as it is recorded. An address is the device's, or 0 if it is not
/// wanted.
struct Bindings {
  GridPart part;
  Address arguments = 0;  // a copy of Dispatch::arguments
  Address report = 0;     // see protocol/gpu_report.h
  uint32_t number = 0;    // what the kernel calls itself in the report
};

class GpuKernel : public Kernel {
 public:
  /// Runs on the launching thread, and throws if the device cannot run the launch. Thread-safe.
  virtual std::unique_ptr<Dispatch> prepare(const Launch& launch) const = 0;
  std::string obstacleTo(const Launch& launch) const final;

  mutable Pace pace;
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

/// The device's queues, which work beside each other.
enum class Engine {
  Compute,
  Copy,  // it takes only copies; see Specification::hasCopyEngine
};

/// Records commands for a hardware queue. Each sees the results of all before it, and of the lists
/// that were submitted to that engine or waited for before this one is submitted. The regions of
/// one command may run in any order. No list of regions is empty. One thread uses it at a time.
class CommandList {
 public:
  /// It is never given more before it is cleared.
  static constexpr uint32_t kMostTimestamps = 64;

  virtual ~CommandList() = default;

  virtual void copy(const Buffer& from, const Buffer& to, std::span<const CopyRegion> regions) = 0;
  virtual void fill(const Buffer& buffer, std::span<const FillRegion> regions, uint32_t word) = 0;
  /// The dispatch comes from this driver's own kernel, and lasts until clear().
  virtual void dispatch(const Dispatch& dispatch, const Bindings& bindings) = 0;
  /// Has wait() store the device's clock there. Only if Specification::hasTimestamps.
  virtual void timestamp(std::shared_ptr<uint64_t> nanoseconds) = 0;

  /// Says whose it is. See Capabilities::runsSideBySide: where that holds, it need follow only the
  /// lists of the same owner.
  virtual void setOwner(const void* /*owner*/) {}
  /// Throws Status::LaunchFailed if the device is lost.
  virtual void submit() = 0;
  /// Returns when the host can see the results. It throws unless every command ran to its end.
  virtual void wait() = 0;
  /// Forgets the commands, which have been waited for or were not submitted.
  virtual void clear() = 0;
};

/// Whether memory can pass to other processes. An obstacle follows "because", and is empty if there
/// is none.
struct Sharing {
  std::string identity;  // the same in all processes that can import it
  /// To exporting the one buffer of any chunk of Heap::Device, and to importChunk().
  std::string obstacleForChunks = "anywarp has no way to on this kind of GPU";
  /// To allocateExportable() and importBuffer(), whose buffers are bound to address ranges.
  std::string obstacleForBuffers = obstacleForChunks;
};

struct Specification {
  std::string_view api;  // for messages: "the {} driver", "on {}"
  std::string name;
  Capabilities capabilities;
  uint64_t largestBuffer = 0;  // a multiple of AddressRange::kBindingBytes
  bool hasCopyEngine = false;
  bool hasTimestamps = false;
  bool hasWatchdog = true;  // see pace.h
  bool hasVirtualMemory = true;
  uint64_t leastCopyEngineRow = 0;  // shorter ones are left to Engine::Compute
  Sharing sharing;
};

/// An open GPU. It is never closed. Thread-safe.
class Hardware {
 public:
  explicit Hardware(Specification specification) : specification_(std::move(specification)) {}
  virtual ~Hardware() = default;

  const Specification& specification() const { return specification_; }

  /// It may be larger. For Heap::Device, `bytes` must fit one buffer.
  virtual std::unique_ptr<Chunk> allocateChunk(Heap heap, uint64_t bytes) = 0;
  /// Memory with no address of the program's.
  virtual std::unique_ptr<Buffer> allocateOnDevice(uint64_t bytes) = 0;
  virtual std::unique_ptr<AddressRange> reserve(uint64_t bytes, uint64_t alignment) = 0;
  /// What the device has for this process now, beyond what the driver needs for itself.
  virtual uint64_t freeBytes() const = 0;
  /// Memory that the device can reach, and that is fast for the host to read.
  virtual std::unique_ptr<Buffer> allocateMapped(uint64_t bytes) = 0;
  /// The program's own memory, whose address is the device's too. Null if the device cannot have
  /// it.
  virtual std::unique_ptr<Buffer> borrow(Address /*address*/, uint64_t /*bytes*/) {
    return nullptr;
  }
  /// As Device's, for a driver that moves managed memory itself. See Chunk::redirect() otherwise.
  virtual void prefetch(Address /*address*/, uint64_t /*bytes*/, bool /*forKernels*/) {}
  virtual std::unique_ptr<CommandList> createCommandList(Engine engine) = 0;

  /// Only as Specification::sharing allows. A file is from Buffer::exportFile(), of a buffer of
  /// that size. It may be imported more than once, and by the process that exported it.
  virtual std::unique_ptr<Buffer> allocateExportable(uint64_t /*bytes*/) { return nullptr; }
  virtual std::unique_ptr<Buffer> importBuffer(File /*file*/, uint64_t /*bytes*/) {
    return nullptr;
  }
  virtual std::unique_ptr<Chunk> importChunk(File /*file*/, uint64_t /*bytes*/) { return nullptr; }

  /// As Device's.
  virtual CompileTarget target(const LaunchClass& launches) const = 0;
  virtual std::shared_ptr<const GpuKernel> load(const CompiledKernel& compiled,
                                                std::string name) = 0;

  /// From now on all work fails with this, or with an earlier one, in every context.
  void abandon(const Error& cause) {
    std::call_once(abandoning_, [&] {
      loss_ = cause;
      lost_ = true;
    });
  }
  std::optional<Error> loss() const { return lost_ ? loss_ : std::nullopt; }

 private:
  Specification specification_;
  std::once_flag abandoning_;
  std::optional<Error> loss_;
  std::atomic<bool> lost_;
};

}  // namespace anywarp::gpu
