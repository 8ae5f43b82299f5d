#include "device/amd/amd_hardware.h"

#include <algorithm>

#include "device/amd/amd_settings.h"
#include "device/amd/code/kernel.h"
#include "device/amd/code/residency.h"
#include "device/amd/code/transfer_kernel.h"
#include "device/amd/faults.h"
#include "device/amd/memory/address_range.h"
#include "device/amd/memory/dma_buffer.h"
#include "device/amd/memory/movable.h"
#include "device/amd/queues/compute_list.h"
#include "device/amd/queues/copy_list.h"
#include "support/bytes.h"

namespace anywarp::amd {
namespace {

/// The most that any of NVIDIA's GPUs offers.
constexpr uint32_t kMostSharedBytes = 227 << 10;
/// The rest of the LDS is left for the compiler's own use.
constexpr uint32_t kFastSharedBytes = 60 << 10;
/// For code, and the threads' local memory.
constexpr uint64_t kReservedBytes = 192 * kMebibyte;

MatrixCores matrixCoresOf(const Agent& agent) {
  const MatrixFamily family = findTarget(agent.targetName)->matrices;
  const bool any = family != MatrixFamily::None;
  const bool instinct = family == MatrixFamily::Cdna2 || family == MatrixFamily::Cdna3;
  return {.halves = any,
          .bfloats = any,
          .bytes = any,
          .floats = instinct,
          .tf32 = family == MatrixFamily::Cdna3,
          .doubles = instinct,
          .sumBytes = instinct ? 32U << 10 : 16U << 10};
}

gpu::Specification specificationOf(const Agent& agent) {
  return {.api = "ROCr",
          .name = agent.product,
          .capabilities = {.memoryBytes = agent.memoryBytes,
                           .multiprocessors = multiprocessorsOf(agent),
                           .clockKilohertz = 1'000'000,
                           .cacheBytes = agent.cacheBytes,
                           .maxSharedBytesPerBlock = kMostSharedBytes,
                           .fastSharedBytes = kFastSharedBytes,
                           .maxResidentBlocks = mostWorkgroupsOf(agent),
                           .matrices = matrixCoresOf(agent),
                           .codeLimitsResidency = true,
                           .launchesCooperatively = true,
                           .runsSideBySide = true},
          .largestBuffer = roundUp(2 * agent.memoryBytes, gpu::AddressRange::kBindingBytes),
          .hasCopyEngine = true,
          .hasTimestamps = true,
          .hasWatchdog = false,
          .hasVirtualMemory = hasVirtualMemory(),
          .leastCopyEngineRow = 256 << 10,
          .sharing = {agent.targetName, hasVirtualMemory() ? "" : "that takes Linux 6.8 or later"}};
}

class AmdHardware final : public gpu::Hardware {
 public:
  explicit AmdHardware(const Card& card) : Hardware(specificationOf(card.agent)), card_(card) {
    watchForFaults(*this, card.agent, [this] { return queues_.runningKernels(); });
  }

  std::unique_ptr<gpu::Chunk> allocateChunk(gpu::Heap heap, uint64_t bytes) override {
    if (heap == gpu::Heap::Movable && canMoveMemory()) {
      return allocateMovable(card_, bytes);
    }
    return amd::allocateChunk(card_, heap == gpu::Heap::Device ? Pool::Device : Pool::Host, bytes);
  }

  std::unique_ptr<gpu::Buffer> allocateOnDevice(uint64_t bytes) override {
    return allocateUnbound(card_, bytes);
  }

  std::unique_ptr<gpu::AddressRange> reserve(uint64_t bytes, uint64_t alignment) override {
    return reserveRange(card_.peers, bytes, alignment);
  }

  uint64_t freeBytes() const override {
    return std::max(card_.agent.availableBytes().value_or(0), kReservedBytes) - kReservedBytes;
  }

  std::unique_ptr<gpu::Buffer> allocateMapped(uint64_t bytes) override {
    return allocate(card_, Pool::Host, bytes);
  }

  std::unique_ptr<gpu::Buffer> borrow(Address address, uint64_t bytes) override {
    return amd::borrow(card_, address, bytes);
  }

  void prefetch(Address address, uint64_t bytes, bool forKernels) override {
    moveMemory(card_, address, bytes, forKernels);
  }

  std::unique_ptr<gpu::CommandList> createCommandList(gpu::Engine engine) override {
    return engine == gpu::Engine::Copy ? createCopyList(lastCopies_)
                                       : createComputeList(card_, queues_, *transferKernel_);
  }

  std::unique_ptr<gpu::Buffer> allocateExportable(uint64_t bytes) override {
    return allocateUnbound(card_, bytes);
  }

  std::unique_ptr<gpu::Buffer> importBuffer(File file, uint64_t bytes) override {
    return importUnbound(card_, file, bytes);
  }

  std::unique_ptr<gpu::Chunk> importChunk(File file, uint64_t bytes) override {
    return amd::importChunk(card_, file, bytes);
  }

  CompileTarget target(const LaunchClass& launches) const override {
    const Dim3 block = launches.block;
    return {kBackend, encode(CompileOptions{.target = card_.agent.targetName,
                                            .block = {block.x, block.y, block.z},
                                            .mostSharedBytes = launches.mostSharedBytes,
                                            .tickNanoseconds = card_.agent.tickNanoseconds,
                                            .flushesHalves = !amdSettings().exactHalves})};
  }

  std::shared_ptr<const gpu::GpuKernel> load(const CompiledKernel& compiled,
                                             std::string name) override {
    return std::make_shared<LoadedKernel>(
        card_, [this](Address heap, uint64_t bytes) { formatHeap(heap, bytes); }, compiled,
        std::move(name));
  }

 private:
  void formatHeap(Address heap, uint64_t bytes) {
    const std::unique_ptr<Buffer> header = allocate(card_, Pool::Host, sizeof(gpu::HeapHeader));
    new (header->mapped()) gpu::HeapHeader{.bytes = bytes};
    const std::unique_ptr<gpu::CommandList> list = createCommandList(gpu::Engine::Copy);
    const Buffer memory(heap, bytes, card_.agent.handle);
    list->copy(*header, memory, std::array{gpu::CopyRegion{0, 0, header->size()}});
    list->submit();
    list->wait();
    list->clear();
  }

  Card card_;
  QueuePool queues_{card_};
  LastCopies lastCopies_;
  std::unique_ptr<CodeObject> transferKernel_ = transferKernelFor(card_.agent);
};

}  // namespace

std::vector<std::unique_ptr<gpu::Hardware>> openCards(std::span<const Agent* const> cards) {
  auto& peers = *new Peers;
  std::vector<std::unique_ptr<gpu::Hardware>> opened;
  for (const Agent* agent : cards) {
    peers.agents.push_back(agent->handle);
    opened.push_back(std::make_unique<AmdHardware>(Card{*agent, peers}));
  }
  return opened;
}

}  // namespace anywarp::amd
