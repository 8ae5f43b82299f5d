#include "device/cpu/launch/launch_job.h"

#include <sched.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "device/cpu/launch/block_memory.h"
#include "device/cpu/launch/fiber_warps.h"
#include "device/cpu/launch/kernel_object.h"
#include "device/cpu/launch/resident_cluster.h"
#include "device/cpu/services/services.h"
#include "device/cpu/transfer_job.h"
#include "device/host/resources.h"
#include "device/host/thread_pool.h"
#include "support/sizes.h"

namespace anywarp::cpu {
namespace {

constexpr size_t kParameterAlignment = 64;

/// A polling loop that ends sooner than this was not waiting for a block that has yet to start.
constexpr uint32_t kPatientRounds = 32;

/// After this long, a worker assumes that no other will come for the remaining blocks.
constexpr uint64_t kStallNanoseconds = 1'000'000;

constexpr uint64_t kUsualRoundNanoseconds = 10'000;
/// With `deterministic`, later work passes a kernel only once that has polled for so long.
constexpr uint64_t kRoundsBeforeOvertaking = 100'000;
/// More than any GPU holds at once, so no program can count on it.
constexpr uint32_t kMostResidentBlocks = 8192;

constexpr Callbacks kCallbacks{
    .service = serveKernel,
    .trap = trapKernel,
    .bailOut = FiberWarps::bailOut,
    .awaitFibers = FiberWarps::awaitFibers,
    .barrier = FiberWarp::barrier,
    .warpOperation = FiberWarp::warpOperation,
    .activeMask = FiberWarp::activeMask,
    .yield = FiberWarp::yield,
    .exit = FiberWarp::exit,
    .bailoutState = FiberWarp::bailoutState,
    .resumePoint = FiberWarp::resumePoint,
};

host::Job::Sharing sharingOf(const Launch& launch) {
  using Sharing = host::Job::Sharing;
  const KernelDescriptor& kernel = static_cast<const CpuKernel&>(*launch.kernel).descriptor;
  if ((kernel.ordered | kernel.polls) == 0) {
    return Sharing::AnyOrder;
  }
  return settings().deterministic ? Sharing::None : Sharing::InOrder;
}

/// A kernel that steps through its own warps cannot wait for other blocks or reach their memory.
uint32_t blocksThatRunTogether(const Launch& launch) {
  const KernelDescriptor& kernel = static_cast<const CpuKernel&>(*launch.kernel).descriptor;
  return launch.cluster && kernel.form != KernelForm::Block ? launch.cluster->count() : 1;
}

class InDraft {
 public:
  explicit InDraft(Draft& draft) : draft_(draft) { draft_.enter(); }
  InDraft(const InDraft&) = delete;
  InDraft& operator=(const InDraft&) = delete;
  ~InDraft() { draft_.leave(); }

 private:
  Draft& draft_;
};

/// Its items are what must run together: blocks, or clusters.
class LaunchJob : public host::Job {
 public:
  LaunchJob(Launch launch, std::shared_ptr<host::StickyFault> fault)
      : Job(launch.grid.count() / blocksThatRunTogether(launch), std::move(fault),
            sharingOf(launch)),
        launch_(std::move(launch)),
        kernel_(static_cast<const CpuKernel&>(*launch_.kernel)),
        together_(blocksThatRunTogether(launch_)),
        grid_(launch_) {
    alignParameters();
  }

  std::vector<std::unique_ptr<host::Job>> takeSuccessors() override {
    std::vector<std::unique_ptr<host::Job>> children;
    for (Command& command : grid_.runtime.takeWork()) {
      if (auto* launch = std::get_if<Launch>(&command)) {
        children.push_back(makeLaunchJob(std::move(*launch), stickyFault()));
      } else if (auto* copy = std::get_if<Copy>(&command)) {
        children.push_back(makeCopyJob(std::move(*copy), stickyFault()));
      } else {
        children.push_back(makeFillJob(std::get<Fill>(command), stickyFault()));
      }
      children.back()->countAsBusy(WorkKind::Computation);
    }
    return children;
  }

 private:
  struct Sweep {
    LaunchJob& job;
    const CpuKernel& code;
    RunningBlock block;
  };

  /// One worker's clusters. The first `count` are running; the rest wait to be used again.
  struct Residents {
    const CpuKernel& code;
    std::vector<std::unique_ptr<ResidentCluster>> clusters;
    uint32_t count = 0;
    Items claimed;
  };

  std::string subject() const override { return "kernel " + kernel_.name; }

  void alignParameters() {
    std::vector<std::byte>& bytes = launch_.parameters;
    const size_t size = bytes.size();
    if (size == 0) {
      return;
    }
    bytes.resize(size + 2 * kParameterAlignment);
    const auto address = reinterpret_cast<uint64_t>(bytes.data());
    std::byte* aligned = bytes.data() + (roundUp(address, kParameterAlignment) - address);
    std::memmove(aligned, bytes.data(), size);
    parameters_ = {aligned, size};
  }

  void run(host::Worker& worker) override {
    const host::Worker::Session session(worker);
    if (kernel_.descriptor.flushes != 0) {
      host::flushSubnormals();
    }
    if (kernel_.draft && !kernel_.isReplaced) {
      const InDraft inDraft(*kernel_.draft);
      runWith(kernel_, worker);
    }
    if (!kernel_.draft || kernel_.isReplaced) {
      runWith(kernel_.best(), worker);
    }
  }

  /// Until the grid is done, or there is better code.
  void runWith(const CpuKernel& code, host::Worker& worker) {
    if (code.descriptor.form == KernelForm::Block) {
      Sweep sweep{*this, code, firstBlock(code, worker)};
      if (code.descriptor.resume == nullptr) {
        worker.start(runWholeBlocks, &sweep);
      } else {
        FiberWarps(sweep.block, code).runWarpCode(runWholeBlocks, &sweep);
      }
    } else {
      interleaveClusters(code, worker);
    }
  }

  /// The `slot`th place for a block on a worker, if it has the memory.
  std::optional<RunningBlock> describeBlock(const CpuKernel& code, host::Worker& worker,
                                            uint32_t slot) {
    RunningBlock block{};
    block.size = {launch_.block.x, launch_.block.y, launch_.block.z};
    block.gridSize = {launch_.grid.x, launch_.grid.y, launch_.grid.z};
    block.threadCount = launch_.block.count();
    block.dynamicSharedBytes = launch_.dynamicSharedBytes;
    block.worker = settings().deterministic ? 0 : worker.multiprocessor();
    block.parameters = parameters_.data();
    block.variables = launch_.variables ? launch_.variables->data() : nullptr;
    block.sharedBytes = uint64_t{kernel_.staticSharedBytes} + launch_.dynamicSharedBytes;
    const Dim3 cluster = launch_.cluster.value_or(Dim3{});
    block.cluster = {cluster.x, cluster.y, cluster.z, launch_.cluster.has_value()};
    placeSharedMemory(block, worker, slot);
    const uint64_t warps = (block.threadCount + kWarpSize - 1) / kWarpSize;
    block.frames = framesOfBlock(worker, slot, warps * code.descriptor.frameBytes);
    block.localBegin = reinterpret_cast<uint64_t>(worker.localRange().data());
    block.localBytes = worker.localRange().size();
    block.callbacks = &kCallbacks;
    block.runner = &worker;
    block.grid = &grid_;
    return block.shared != nullptr && block.frames != nullptr ? std::optional(block) : std::nullopt;
  }

  void placeSharedMemory(RunningBlock& block, host::Worker& worker, uint32_t slot) const {
    const bool clusterAddresses = kernel_.descriptor.clusterAddresses != 0;
    const uint64_t least = leastSharedStride(block.sharedBytes);
    const uint64_t stride = clusterAddresses ? std::bit_ceil(least) : least;
    block.shared = sharedMemoryOfBlock(worker, slot, block.sharedBytes, stride);
    if (clusterAddresses && block.shared != nullptr) {
      const uint32_t start = slot % together_ * stride;
      block.property(ClusterProperty::RankShift) = std::countr_zero(stride);
      block.property(ClusterProperty::SharedStart) = start;
      block.shared -= start;
      block.sharedBytes += (together_ - 1) * stride;
    }
  }

  [[noreturn]] static void reportNoRoom() {
    fail(Status::OutOfResources, "there is no room for a block's local and shared memory");
  }

  /// Makes a place for one more cluster, if the worker has the memory.
  bool addCluster(Residents& residents, host::Worker& worker) {
    std::vector<RunningBlock> blocks;
    for (uint32_t rank = 0; rank < together_; ++rank) {
      const uint32_t slot = residents.clusters.size() * together_ + rank;
      const std::optional<RunningBlock> block = describeBlock(residents.code, worker, slot);
      if (!block || slot == kMostResidentBlocks) {
        return false;
      }
      blocks.push_back(*block);
    }
    residents.clusters.push_back(
        std::make_unique<ResidentCluster>(blocks, residents.code, *this, parameters_.size()));
    return true;
  }

  RunningBlock firstBlock(const CpuKernel& code, host::Worker& worker) {
    const std::optional<RunningBlock> block = describeBlock(code, worker, 0);
    if (!block) {
      reportNoRoom();
    }
    return *block;
  }

  ANYWARP_KERNEL_FRAME static void runWholeBlocks(void* argument) {
    auto& [job, code, block] = *static_cast<Sweep*>(argument);
    const auto entry = reinterpret_cast<BlockEntry>(code.descriptor.entry);
    for (Items run; !code.isReplaced && (run = job.claimBlocks(code));) {
      block.index = coordinatesOf(run.begin, block.gridSize);
      for (uint64_t left = run.end - run.begin; left > 0 && !job.cancelled(); --left) {
        entry(&block);
        while (block.fiberWarps != 0) {
          FiberWarps::awaitFibers(&block);
        }
        for (int axis = 0; ++block.index[axis] == block.gridSize[axis] && axis < 2; ++axis) {
          block.index[axis] = 0;
        }
      }
    }
  }

  Items claimBlocks(const CpuKernel& code) {
    return code.descriptor.polls != 0 || code.draft ? claimOne() : claimRun();
  }

  /// Runs one cluster at a time for as long as they finish. When those that it has only poll, they
  /// may be waiting for one that has not started, so it takes another beside them.
  void interleaveClusters(const CpuKernel& code, host::Worker& worker) {
    const uint64_t fairShare = std::min<uint64_t>((itemCount() + width() - 1) / width(),
                                                  kPromptlyResidentBlocks / together_);
    Residents residents{code};
    if (!addCluster(residents, worker)) {
      reportNoRoom();
    }
    uint64_t idleRounds = 0;
    uint64_t stalledSince = 0;
    while (!cancelled() &&
           (residents.count > 0 || (!code.isReplaced && admit(residents, worker)))) {
      if (giveEachATurn(residents)) {
        idleRounds = stalledSince = 0;
      } else if (++idleRounds % kPatientRounds != 0 ||
                 (residents.count < fairShare && admit(residents, worker))) {
        continue;
      } else if (const uint64_t now = clockAfter(idleRounds); stalledSince == 0) {
        stalledSince = now;
      } else if (now - stalledSince > kStallNanoseconds) {
        relieveStall(residents, worker, idleRounds);
        stalledSince = 0;
      }
    }
  }

  /// What is to be repeatable cannot go by the time.
  static uint64_t clockAfter(uint64_t idleRounds) {
    return settings().deterministic ? idleRounds * kUsualRoundNanoseconds
                                    : host::monotonicNanoseconds();
  }

  /// Returns whether a cluster finished.
  static bool giveEachATurn(Residents& residents) {
    const uint32_t before = residents.count;
    for (uint32_t slot = 0; slot < residents.count;) {
      if (residents.clusters[slot]->advance()) {
        const auto finished = residents.clusters.begin() + slot;
        std::rotate(finished, finished + 1, residents.clusters.begin() + residents.count--);
      } else {
        ++slot;
      }
    }
    return residents.count < before;
  }

  void relieveStall(Residents& residents, host::Worker& worker, uint64_t idleRounds) {
    // Growing by a share of what it has reaches a grid of any size in a few steps.
    for (uint32_t more = residents.count / 8 + 1; more > 0; --more) {
      if (!admit(residents, worker)) {
        // Its blocks wait for another worker, another stream or the host.
        if (!settings().deterministic || idleRounds > kRoundsBeforeOvertaking) {
          host::ThreadPool::instance().excuse(worker);
        }
        sched_yield();
        return;
      }
    }
  }

  bool admit(Residents& residents, host::Worker& worker) {
    if (!residents.claimed && exhausted()) {
      return false;
    }
    if (residents.count == residents.clusters.size() && !addCluster(residents, worker)) {
      return false;
    }
    if (!residents.claimed) {
      residents.claimed = claimBlocks(residents.code);
    }
    if (!residents.claimed) {
      return false;
    }
    residents.clusters[residents.count++]->start(residents.claimed.begin++);
    return true;
  }

  Launch launch_;
  const CpuKernel& kernel_;
  uint32_t together_;
  std::span<const std::byte> parameters_;
  GridState grid_;
};

}  // namespace

std::unique_ptr<host::Job> makeLaunchJob(Launch launch, std::shared_ptr<host::StickyFault> fault) {
  return std::make_unique<LaunchJob>(std::move(launch), std::move(fault));
}

}  // namespace anywarp::cpu
